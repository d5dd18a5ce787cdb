function message = svmtoolbox_pack(value)
% Flatten a value to a column of doubles. The format is in svmtoolbox/matlab/wire.py.
  if (isnumeric(value) || islogical(value)) && isreal(value) && ndims(value) == 2
    if issparse(value)
      [i, j, entries] = find(value);
      message = [4; size(value).'; svmtoolbox_pack([i(:), j(:), double(entries(:))])];
    else
      message = [0; size(value).'; double(full(value(:)))];
    end
  elseif ischar(value)
    message = [1; 1; numel(value); double(value(:))];
  elseif iscell(value)
    parts = cellfun(@svmtoolbox_pack, value(:), 'UniformOutput', false);
    message = vertcat([2; 1; numel(value)], parts{:});
  elseif isstruct(value) && isscalar(value)
    message = svmtoolbox_pack([fieldnames(value), struct2cell(value)].');
    message([1, 3]) = [3, message(3) / 2];
  elseif isa(value, 'string')
    message = svmtoolbox_pack(char(value));
  else
    error('svmtoolbox:ValueError', ['an argument (%s, of size %s) cannot go to Python; give a ' ...
          'real matrix, text, a cell or one struct'], class(value), mat2str(size(value)));
  end
end
