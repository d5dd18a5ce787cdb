% A toolbox script, unchanged. First run "python -m svmtoolbox.matlab DIR", then
%   octave --path DIR/svmkm demos/octave_demo.m
clear all
rand('state', 0);
[xapp, yapp, xtest, ytest] = datasets('checkers', 500, 2000);

C = 100; lambda = 1e-7; kernel = 'gaussian'; kerneloption = 0.5; verbose = 1;
[xsup, w, b, pos] = svmclass(xapp, yapp, C, lambda, kernel, kerneloption, verbose);
ypred = svmval(xtest, xsup, w, b, kernel, kerneloption);

assert(isequal(xsup, xapp(pos, :)));
fprintf('test error: %.4f\n', mean(sign(ypred) ~= ytest));
