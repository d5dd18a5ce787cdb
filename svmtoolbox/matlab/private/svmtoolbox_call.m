function outputs = svmtoolbox_call(request)
% Send one request to Python, and pass on its text, its warnings and its error.
  message = svmtoolbox_pack(request);
  if exist('OCTAVE_VERSION', 'builtin')
    reply = svmtoolbox_pipe(message);
  else
    calls = py.importlib.import_module('svmtoolbox.matlab.calls');
    reply = double(calls.respond_in_matlab(message.')).';
  end
  reply = svmtoolbox_unpack(reply, 1);
  [failure, printed, warnings, outputs] = reply{:};
  fprintf('%s', printed);
  for i = 1:numel(warnings)
    warning('svmtoolbox:SVMWarning', '%s: %s', request{2}, warnings{i});
  end
  if ~isempty(failure)
    error(failure{1}, '%s: %s', request{2}, failure{2});
  end
end
