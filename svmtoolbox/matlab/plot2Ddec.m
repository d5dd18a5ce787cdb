function plot2Ddec(x, y, indxsup, grid1, grid2, f, where, hinge)
% plot2Ddec(x, y, indxsup, grid1, grid2, f, figure, hinge)
%
% Draw points of the plane by class, squares on the rows indxsup, and the contour 0 of f, which
% holds a value for each node of the meshgrid (grid1, grid2). With hinge = 1, draw -1 and +1 too.
% figure is a number, [] for a new one, or the three arguments of subplot.
  if nargin < 7 || isempty(where)
    figure();
  elseif numel(where) == 3
    subplot(where(1), where(2), where(3));
  else
    figure(where);
  end
  levels = [0, 0];
  if nargin >= 8 && ~isempty(hinge) && hinge
    levels = [-1, 0, 1];
  end
  plot(x(y > 0, 1), x(y > 0, 2), '+b', x(y <= 0, 1), x(y <= 0, 2), 'xr');
  hold('on');
  if all(indxsup <= size(x, 1))
    plot(x(indxsup, 1), x(indxsup, 2), 'sk', 'MarkerSize', 10);
  end
  if isvector(grid1)
    [grid1, grid2] = meshgrid(grid1, grid2);
  end
  contour(grid1, grid2, reshape(f, size(grid1)), levels, 'k');
  hold('off');
end
