-- One short step. It answers whether there may be more to do.
local STEP, IDLE = 200, 3600000
local more = false
local function older(key, time)
  local members = call('ZRANGEBYSCORE', key, '-inf', digits(time), 'LIMIT', 0, STEP)
  more = more or #members == STEP
  if #members > 0 then call('ZREM', key, unpack(members)) end
  return members
end

older(DEDUPE, now)
for _, id in ipairs(older(EXPIRIES, now)) do delete_record(id) end
for _, id in ipairs(older(VACANT, now - IDLE)) do
  local c, logs = conversation(id), {}
  for index, log in ipairs(LOGS) do logs[index] = log_key(log, id) end
  if is_bare(c) and call('EXISTS', unpack(logs)) == 0 and not has_traces(id) then
    for _, person in ipairs(tails(PEOPLE, as_part(id))) do remove_person(id, person) end
    set_active(c, false)
    call('DEL', c.key)
    call('ZREM', CONVERSATIONS, id)
  end
end
give(more)
return answer
