% Train on odd rows and test on even ones. Needs x and y; leaves nbsv, ypred, maxi and counts.
[xsup, w, b, nbsv, pos] = ...
    svmmulticlassoneagainstall(x(1:2:end, :), y(1:2:end), 3, 100, 1e-7, 'gaussian', 1, 0);
warmstart = struct('nbsv', nbsv, 'pos', pos, 'alpsup', w);
[xsup, w, b, nbsv] = ...
    svmmulticlassoneagainstall(x(1:2:end, :), y(1:2:end), 3, 10, 1e-7, 'gaussian', 1, 0, warmstart);
[ypred, maxi] = svmmultival(x(2:2:end, :), xsup, w, b, nbsv, 'gaussian', 1);
counts = ConfusionMatrix(ypred, y(2:2:end), 1:3);
