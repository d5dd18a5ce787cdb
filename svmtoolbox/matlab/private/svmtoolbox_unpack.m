function [value, at] = svmtoolbox_unpack(message, at)
% Read the value that starts at message(at), and move past it. See svmtoolbox/matlab/wire.py.
  kind = message(at);
  height = message(at + 1);
  width = message(at + 2);
  at = at + 3;
  if kind <= 1
    value = reshape(message(at:at + height * width - 1), height, width);
    at = at + height * width;
    if kind == 1
      value = char(value);
    end
  elseif kind == 4
    [entries, at] = svmtoolbox_unpack(message, at);
    value = sparse(entries(:, 1), entries(:, 2), entries(:, 3), height, width);
  elseif kind == 5
    [pages, at] = svmtoolbox_unpack(message, at);
    value = reshape(pages, height, width, []);
  else
    value = cell(kind - 1, width);
    for i = 1:numel(value)
      [value{i}, at] = svmtoolbox_unpack(message, at);
    end
    if kind == 3
      value = cell2struct(value(2, :), value(1, :), 2);
    end
  end
end
