local from, limit, enough = take(), take(), take_number()
for _, id in ipairs(call('ZRANGEBYLEX', CONVERSATIONS, from, '+', 'LIMIT', 0, limit)) do
  local c = conversation(id)
  give(id, call('HGET', c.key, 'state'), c.followed, c.lock, c.unreleased and '0' or c.due, c.unreleased, c.last_event)
  give(c.active)
  for _, log in ipairs(LOGS) do give_entries(call('XRANGE', log_key(log, id), '-', '+')) end
  local traces, people = tails(TRACES, as_part(id)), tails(PEOPLE, as_part(id))
  give(#traces, #people)
  for _, tail in ipairs(traces) do give_trace(unpack_trace(tail)) end
  for _, person in ipairs(people) do give(person) end
  if size >= enough then break end
end
return answer_within(take_number())
