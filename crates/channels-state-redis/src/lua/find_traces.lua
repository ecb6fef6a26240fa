-- A channel comes with a term, and a conversation without.
local name, term, before, limit = take(), take_optional(), take(), take()
if term then
  for _, tail in ipairs(tails_before(LISTED, list_head(name, term), before, limit)) do
    local id, number = listed(tail)
    give(id)
    give_trace(find_trace(id, number))
  end
else
  for _, tail in ipairs(tails_before(TRACES, as_part(name), before, limit)) do
    give(name)
    give_trace(unpack_trace(tail))
  end
end
return answer_within(take_number())
