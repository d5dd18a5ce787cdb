function reply = svmtoolbox_pipe(message)
% Octave only: exchange one message with the Python child, starting it if need be.
% The child is recorded on the root object, where "clear all" does not reach.
  child = getappdata(0, 'svmtoolbox_child');
  if isempty(child) || ~(waitpid(child.pid, WNOHANG) == 0 && all(still_open(child)))
    stop(child);
    child = start();
  end
  count = 0;
  reply = [];
  unwind_protect
    fwrite(child.pipes(1), numel(message), 'double');
    fwrite(child.pipes(1), message, 'double');
    fflush(child.pipes(1));
    do
      count = fread(child.pipes(2), 1, 'double');  % 0 means "still working"
    until isempty(count) || count > 0
    if count
      reply = fread(child.pipes(2), count, 'double');
    end
  unwind_protect_cleanup
    % After an interrupt, the rest of this reply must not reach the next call.
    complete = ~isempty(reply) && numel(reply) == count;
    if ~complete
      stop(child);
    end
  end_unwind_protect
  if ~complete
    error('svmtoolbox:PythonDied', ['Python (%s) ended without replying; the next call will ' ...
          'restart it. If it has moved, run python -m svmtoolbox.matlab again'], svmtoolbox_python());
  end
end

function child = start()
  [program, options] = svmtoolbox_python();
  [requests, replies, child.pid] = popen2(program, options, true);
  child.pipes = [requests, replies];
  child.names = {fopen(requests), fopen(replies)};
  setappdata(0, 'svmtoolbox_child', child);
end

function open = still_open(child)
  % After "fclose all", the same numbers may belong to a script's own files.
  open = false(1, 2);
  for i = find(any(fopen('all')(:) == child.pipes, 1))
    open(i) = strcmp(fopen(child.pipes(i)), child.names{i});
  end
end

function stop(child)
  if isempty(child)
    return
  end
  if waitpid(child.pid, WNOHANG) == 0
    kill(child.pid, SIG().KILL);
    waitpid(child.pid);
  end
  arrayfun(@fclose, child.pipes(still_open(child)));
  setappdata(0, 'svmtoolbox_child', []);
end
