-- Traces, activity and people are members of a few sorted sets in byte order, so that a conversation needs no key more.
local TRACES, LISTED, ACTIVE = prefix .. 'traces', prefix .. 'listed', prefix .. 'active'
local PEOPLE, MEMBERSHIPS = prefix .. 'people', prefix .. 'memberships'

-- Numbers are text, since Lua's hold only 53 bits. Padded, they sort as numbers.
local WIDTH = 20
local function padded(number) return string.rep('0', WIDTH - #number) .. number end

-- What follows `head` in the members whose next part is a number below `before`, the highest first.
local function tails_before(key, head, before, limit)
  local members = call('ZREVRANGEBYLEX', key, '(' .. head .. padded(before), '[' .. head, 'LIMIT', 0, limit)
  for index, member in ipairs(members) do members[index] = string.sub(member, #head + 1) end
  return members
end

local function pack_trace(id, t)
  return as_part(id) .. padded(t.number) .. cmsgpack.pack(t.rank, t.stored, t.message, t.person, t.flagged, t.payload)
end

-- Takes what follows the conversation's id.
local function unpack_trace(tail)
  local t = { number = string.match(string.sub(tail, 1, WIDTH), '^0*(%d+)$') }
  t.rank, t.stored, t.message, t.person, t.flagged, t.payload = cmsgpack.unpack(string.sub(tail, WIDTH + 1))
  return t
end

local function find_trace(id, number)
  local tail = tails(TRACES, as_part(id) .. padded(number), 1)[1]
  return tail and unpack_trace(padded(number) .. tail)
end

local function has_traces(id) return tails(TRACES, as_part(id), 1)[1] ~= nil end

local function give_trace(t) give(t.number, t.rank, t.stored, t.message, t.person, t.flagged, t.payload) end

-- The term is '' for every trace, '!' for a flagged one, and '#' with the id of its message.
local function list_head(channel, term) return as_part(channel) .. as_part(term) end
local function listing(id, t, term) return list_head(part(id, 1), term) .. padded(t.rank) .. padded(t.number) .. id end

-- The conversation and the number that follow a listing's head.
local function listed(tail) return string.sub(tail, 2 * WIDTH + 1), string.sub(tail, WIDTH + 1, 2 * WIDTH) end

local function add_trace(id, t)
  call('ZADD', TRACES, 0, pack_trace(id, t))
  call('ZADD', LISTED, 0, listing(id, t, ''))
  if t.flagged then call('ZADD', LISTED, 0, listing(id, t, '!')) end
  if t.message then call('ZADD', LISTED, 0, listing(id, t, '#' .. t.message)) end
end

local function remove_trace(id, number)
  local t = find_trace(id, number)
  if not t then return end
  call('ZREM', TRACES, pack_trace(id, t))
  call('ZREM', LISTED, listing(id, t, ''), listing(id, t, '!'), listing(id, t, '#' .. (t.message or '')))
end

local function revise_trace(id, number, flagged, payload)
  local t = find_trace(id, number)
  if not t then return end
  call('ZREM', TRACES, pack_trace(id, t))
  if t.flagged and not flagged then call('ZREM', LISTED, listing(id, t, '!')) end
  if flagged then call('ZADD', LISTED, 0, listing(id, t, '!')) end
  t.flagged, t.payload = flagged, payload
  call('ZADD', TRACES, 0, pack_trace(id, t))
end

local function add_person(id, person)
  if call('ZADD', PEOPLE, 0, as_part(id) .. person) == 1 then call('ZADD', MEMBERSHIPS, 0, as_part(person) .. id) end
end

local function remove_person(id, person)
  call('ZREM', PEOPLE, as_part(id) .. person)
  call('ZREM', MEMBERSHIPS, as_part(person) .. id)
end

