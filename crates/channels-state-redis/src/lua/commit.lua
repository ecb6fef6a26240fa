local c = conversation(take())
if c.lease ~= take() then return redis.error_reply('LEASELOST the lease has moved on') end

-- A commit that was given up for lost may still arrive, after its repeat and the commits that followed.
local writer, serial = take(), take()
local last = call('HMGET', c.key, 'writer', 'serial')
if last[1] == writer and tonumber(last[2]) > tonumber(serial) then
  return redis.error_reply('LATE a later commit came first')
end
call('HSET', c.key, 'writer', writer, 'serial', serial)

local seen = take()
local function has_unseen_event()
  return tonumber(c.last_event) > tonumber(seen)
    and #call('XRANGE', log_key('inbox', c.id), seen .. '-1', '+', 'COUNT', 1) > 0
end

local state, followed = take_optional(), take_optional()
if state then call('HSET', c.key, 'state', state) end
if followed == '1' then set(c, 'followed', '1') end
if followed == '0' and not has_unseen_event() then set(c, 'followed', false) end
for _ = 1, take_number() do append(log_key(take(), c.id), take(), take_optional(), take()) end
rewrite_logs()
for _ = 1, take_number() do remove(log_key(take(), c.id), take()) end
for _ = 1, take_number() do
  local number = take()
  if take_flag() then revise_trace(c.id, number, take_flag(), take()) else remove_trace(c.id, number) end
end
for _ = 1, take_number() do add_person(c.id, take()) end
if take_flag() then
  local only, waiting = take_optional(), {}
  for _, event in ipairs(call('XRANGE', log_key('inbox', c.id), '-', '+')) do waiting[event[2][4] or false] = true end
  for _, person in ipairs(only and { only } or tails(PEOPLE, as_part(c.id))) do
    if not waiting[person] then remove_person(c.id, person) end
  end
  if not only then
    call('HDEL', c.key, 'state')
    if not has_traces(c.id) then set_active(c, false) end
  end
  -- A stream keeps the bytes of a deleted entry for as long as its neighbours, so the logs are written afresh.
  for _, log in ipairs(LOGS) do misfits[log_key(log, c.id)] = {} end
  rewrite_logs()
end
for _ = 1, take_number() do take_record(take()) end
for _ = 1, take_number() do
  local _, other = take_event()
  if other and other.id == c.id then c = other end
end

local releases = take_flag() and not has_unseen_event()
if releases then
  call('HDEL', c.key, 'lease', 'unreleased', 'writer', 'serial')
  set_due(c, take_optional())
  if c.lock then
    call('HDEL', LOCKS, c.scope .. c.lock)
    wake_waiter(c)
  end
  if is_bare(c) then call('ZADD', VACANT, digits(now), c.id) end
end
give(releases, c.last_event)
return answer
