% Learn the weights of three kernels. Needs x and y; leaves d, objs and f.
K = cat(3, svmkernel(x, 'gaussian', 0.5), svmkernel(x, 'gaussian', 2), svmkernel(x, 'poly', 1));
d = ones(3, 1) / 3; alphainit = []; span = 1; objs = [];
for iteration = 1:5
  kerneloption.matrix = d(1) * K(:, :, 1) + d(2) * K(:, :, 2) + d(3) * K(:, :, 3);
  [xsup, w, b, pos, timeps, alpha, obj] = ...
      svmclass([], y, 10, 1e-8, 'numerical', kerneloption, 0, span, alphainit);
  alphainit = zeros(size(y));
  alphainit(pos) = alpha;
  objs(end + 1) = obj;
  for m = 1:3
    d(m) = d(m) * sqrt(w' * K(pos, pos, m) * w);
  end
  d = d / sum(d);
end
kerneloption.matrix = kerneloption.matrix(:, pos);
f = svmval([], [], w, b, 'numerical', kerneloption, span);
