function outputs = svmtoolbox_call(name, count, args, ignored, points)
% Have Python run one function of svmtoolbox. svmtoolbox/matlab/server.py describes the exchange.
%
% ignored lists the arguments that the function never reads, and points those of which it reads
% only the number of rows if the kernel is 'numerical'.
  persistent child
  LARGE = 5000;  % entries, from which comparing an array is far cheaper than sending it
  request = struct('head', sprintf('%s %d %s', name, count, pwd), 'args', {args});
  others = find(cellfun('prodofsize', args) >= LARGE | ...
                ~(cellfun('isclass', args, 'double') | cellfun('isclass', args, 'char')));
  restarted = false;
  while true
    if isempty(child)
      mlock();  % so that the child outlives "clear all"
      child = start_child();
      restarted = true;
    end
    if ~isempty(others)
      parcel = struct('kept', child.kept, 'request', request, 'call', child.calls, 'large', LARGE);
      [request, child.kept] = with_arguments(parcel, args, others, ignored, points);
    end
    child.calls = child.calls + 1;
    [reply, child.answered, death] = exchange(request, child);
    if isempty(reply)
      child = [];
      if restarted || death.in_call
        error('svmtoolbox:PythonDied', ['Python ended without replying; the next call will ' ...
              'restart it. If it has moved, run python -m svmtoolbox.matlab again. %s'], death.words);
      end
    elseif ~isfield(reply, 'notes')
      outputs = struct2cell(reply);
      return
    elseif reply.notes.forgotten
      child.kept = nothing_kept();
    elseif ~isempty(reply.notes.shuffle)
      request.orders = arrayfun(@randperm, reply.notes.shuffle, 'UniformOutput', false);
    else
      pass_on(reply.notes);
      outputs = struct2cell(rmfield(reply, 'notes'));
      return
    end
  end
end

function pass_on(notes)
  fprintf('%s', notes.printed);
  for i = 1:numel(notes.warnings)
    warning('svmtoolbox:SVMWarning', '%s', notes.warnings{i});
  end
  if ~isempty(notes.error)
    error(notes.error{1}, '%s', notes.error{2});
  end
end

% The child process

function [status, printed] = launcher(action)
  [status, printed] = system([LAUNCHER ' ' action]);
end

function child = start_child()
  [status, printed] = launcher('start');
  found = regexp(printed, '<(\w+)>(.*)<', 'tokens', 'once');
  if status ~= 0 || isempty(found)
    error('svmtoolbox:PythonDied', ['Python did not start. If it has moved, run ' ...
          'python -m svmtoolbox.matlab again. %s'], printed);
  end
  child = struct('name', found{1}, 'folder', found{2}, 'calls', 0, 'answered', '', ...
                 'kept', nothing_kept());
end

function [reply, stamp, death] = exchange(request, child)
% reply is [] if the child is dead. death then has its last words, and whether it had begun.
  SPIN = 0.002;  % seconds for which a reply is awaited without sleeping
  reply = [];
  death = [];
  stamp = sprintf('%d_%d', child.calls, tic);
  stem = [child.folder stamp];
  try
    save([stem '.request'], '-struct', 'request', '-v6');
    fclose(fopen([stem '.' child.answered '.ready'], 'w'));
  catch failure
    if is_there([child.folder 'pid'])
      rethrow(failure);
    end
    death = struct('in_call', false, 'words', '');
    return
  end
  answer = [stem '.reply'];
  started = tic;
  file = -1;
  while file < 0 && toc(started) < SPIN
    file = fopen(answer);
  end
  if file >= 0
    fclose(file);
  else
    death = wait_for(stem, child);
    if ~isempty(death)
      return
    end
  end
  reply = load(answer, '-mat');
end

function death = wait_for(stem, child)
% Sleep for a twentieth of the time so far. Ask after a child whose heartbeat has stopped.
  LONGEST_SLEEP = 0.02;
  PATIENCE = 0.5;  % seconds: several heartbeats
  guard = onCleanup(@() cancel(stem, child));  % an interrupt ends the call
  started = tic;
  checked = 0;
  beats = '';
  death = [];
  while isempty(death) && ~is_there([stem '.reply'])
    builtin('pause', min(toc(started) / 20 + 1e-4, LONGEST_SLEEP));
    if toc(started) > checked + PATIENCE
      before = beats;
      beats = text_of([child.folder 'beat']);
      if strcmp(beats, before) || isempty(beats)
        taken = ~isempty(text_of([stem '.' child.answered '.ready']));
        [~, printed] = launcher(['check ' child.name]);
        if ~is_there([child.folder 'pid'])
          death = struct('in_call', taken, 'words', printed);
        end
      end
      checked = toc(started);
    end
  end
end

function cancel(stem, child)
  if ~is_there([stem '.reply']) && is_there([child.folder 'pid'])
    launcher(['stop ' child.name]);
  end
end

function there = is_there(path)
  file = fopen(path);
  there = file >= 0;
  if there
    fclose(file);
  end
end

function text = text_of(path)
  text = '';
  file = fopen(path);
  if file >= 0
    text = fread(file, [1, Inf], '*char');
    fclose(file);
  end
end

% The arguments

function [request, kept] = with_arguments(parcel, args, others, ignored, points)
% others lists the arguments that are large, or are neither doubles nor text.
  numerical = any(strcmpi(args, 'numerical'));
  for i = others
    value = args{i};
    if any(i == ignored) && ~ischar(args{i - 1})  % after text, it is the value of an option
      args{i} = [];
    elseif numerical && any(i == points) && isnumeric(value)
      args{i} = zeros(size(value, 1), 1);
    elseif numerical && isscalar(value) && isfield(value, 'matrix')
      [matrix, parcel] = packed(value.matrix, parcel);
      args{i} = struct('matrix', {matrix});
    elseif is_foreign(value)
      error('svmtoolbox:ValueError', ['argument %d is a %s, which cannot go to Python; give ' ...
            'numbers, text, a cell or a struct'], i, class(value));
    else
      [args{i}, parcel] = packed(value, parcel);
    end
  end
  request = parcel.request;
  request.args = args;
  kept = parcel.kept;
end

function foreign = is_foreign(value)
  foreign = ~(isnumeric(value) || islogical(value) || ischar(value) || iscell(value) || ...
              isstruct(value) || isa(value, 'string'));
end

function [value, parcel] = packed(value, parcel)
% What a MAT file can carry to Python, with a name in place of each large array.
  if isnumeric(value) || islogical(value)
    if islogical(value)
      value = double(value);
    end
    if numel(value) >= parcel.large
      [value, parcel] = name_of(value, parcel);
    end
  elseif iscell(value)
    for i = 1:numel(value)
      [value{i}, parcel] = packed(value{i}, parcel);
    end
  elseif isstruct(value)
    [fields, parcel] = packed(struct2cell(value), parcel);
    value = cell2struct(fields, fieldnames(value), 1);
  elseif isa(value, 'string')
    value = char(value);
  elseif is_foreign(value)
    value = ['a ' class(value)];  % an error only if it is read
  end
end

% Large arrays, which both sides keep, so that each is sent once

function kept = nothing_kept()
  kept = struct('names', {{}}, 'values', {{}}, 'samples', [], 'sizes', [], 'used', []);
end

function [name, parcel] = name_of(value, parcel)
  kept = parcel.kept;
  sample = full(sum(double(value(1:ceil(end / 61):end))));  % most others differ in this already
  for i = reshape(find(kept.samples == sample), 1, [])
    if are_equal(kept.values{i}, value)
      parcel.kept.used(i) = parcel.call;
      name = kept.names{i};
      return
    end
  end
  entries = numel(value);
  if issparse(value)
    entries = 2 * nnz(value);
  end
  if entries >= 2^28
    error('svmtoolbox:ValueError', ['an argument of size %s passes the 2 GB that a MAT file ' ...
          'can carry; give the points and a kernel''s name, or work on blocks'], mat2str(size(value)));
  end
  kept = with_room(kept, entries, parcel.call);
  name = sprintf('svmtoolbox_%d_%d_%d', parcel.call, numel(kept.names), tic);
  kept.names{end + 1} = name;
  kept.values{end + 1} = value;
  kept.samples(end + 1) = sample;
  kept.sizes(end + 1) = entries;
  kept.used(end + 1) = parcel.call;
  parcel.kept = kept;
  parcel.request.(name) = value;
  parcel.request.kept = sprintf('%s ', kept.names{:});
end

function equal = are_equal(a, b)
  equal = strcmp(class(a), class(b)) && ndims(a) == ndims(b) && all(size(a) == size(b)) && ...
          issparse(a) == issparse(b) && ~nnz(a ~= b);
end

function kept = with_room(kept, entries, call)
% Drop the arrays that have been unused for longest, but none of this call's.
  MOST_ARRAYS = 64;
  MOST_ENTRIES = 2^25;  % 256 MB
  while any(kept.used < call) && ...
        (numel(kept.used) >= MOST_ARRAYS || sum(kept.sizes) + entries > MOST_ENTRIES)
    [~, oldest] = min(kept.used);
    kept = structfun(@(row) row([1:oldest - 1, oldest + 1:end]), kept, 'UniformOutput', false);
  end
end
