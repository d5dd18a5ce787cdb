% Cross-validate a grid of widths and C. Needs x and y; leaves errors and lastpos.
sigmas = [0.5 1 2]; Cs = [1 10 100]; N = 4;
errors = zeros(length(sigmas), length(Cs));
for i = 1:length(sigmas)
  for j = 1:length(Cs)
    for k = 1:N
      [xapp, yapp, xtest, ytest] = nfcv(x, y, N, k);
      [xapp, xtest] = normalizemeanstd(xapp, xtest);
      [xsup, w, b, pos] = svmclass(xapp, yapp, Cs(j), 1e-7, 'gaussian', sigmas(i), 0);
      ypred = svmval(xtest, xapp(pos, :), w, b, 'gaussian', sigmas(i));
      errors(i, j) = errors(i, j) + sum(sign(ypred) ~= ytest);
    end
  end
end
lastpos = pos;
