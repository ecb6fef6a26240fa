-- One short step. It answers whether there may be more to do.
local STEP = 200
local expired = tails_before(LISTED, list_head(take(), ''), take(), STEP)
for _, tail in ipairs(expired) do
  local id, number = listed(tail)
  remove_trace(id, number)
  if is_bare(conversation(id)) and not has_traces(id) then call('ZADD', VACANT, digits(now), id) end
end
give(#expired == STEP)
return answer
