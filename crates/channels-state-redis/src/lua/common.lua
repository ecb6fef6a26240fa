-- The start of every script. Arguments and answers are flat lists; wire.rs is the other end.
--
-- KEYS[1] is the prefix of all keys, and is no key itself. A cluster routes by it and, since it is missing, turns the
-- whole script away while the slot is being moved, when some of the real keys would be out of reach.
local call, prefix = redis.call, KEYS[1]
local FORMAT = '1'
local META, CONVERSATIONS, VACANT = prefix .. 'meta', prefix .. 'conversations', prefix .. 'vacant'
local DEDUPE, RECORDS, EXPIRIES = prefix .. 'dedupe', prefix .. 'records', prefix .. 'expiries'

local format = call('HGET', META, 'format')
if format and format ~= FORMAT then
  return redis.error_reply('FORMAT these keys are in format ' .. format .. ', and this release reads format '
    .. FORMAT .. '; run a newer release')
end

local time = call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

-- Lua would write a large number with an exponent.
local function digits(number) return string.format('%.0f', number) end

local taken = 0
local function take()
  taken = taken + 1
  return ARGV[taken]
end
local function take_flag() return take() == '1' end
local function take_number() return tonumber(take()) end
local function take_optional() return take_flag() and take() end

local answer, size = { now }, 0
-- `false` arrives as nil.
local function give(...)
  for _, value in ipairs({ ... }) do
    answer[#answer + 1] = value
    if type(value) == 'string' then size = size + #value end
  end
end

-- A script that only reads is asked again, on a connection of its own, if its answer is over `most` bytes.
local function answer_within(most)
  return size > most and redis.error_reply('LARGE ' .. digits(size)) or answer
end

-- Never the same twice. It keeps up with the clock, so that holds even if the server loses its last writes.
local function unique_number()
  local number = digits(math.max((call('HGET', META, 'counter') or 0) + 1, time[1] * 1000000 + time[2]))
  call('HSET', META, 'counter', number)
  return number
end

local function set_or_clear(key, field, value)
  if value then call('HSET', key, field, value) else call('HDEL', key, field) end
end

-- Reads a `length:text` part of an id, and says where it ends.
local function part(id, start)
  local colon = string.find(id, ':', start, true)
  local last = colon + tonumber(string.sub(id, start, colon - 1))
  return string.sub(id, colon + 1, last), last
end

local function as_part(text) return #text .. ':' .. text end

-- What follows `head` in the members of a sorted set that start with it. No text has the byte 255.
local function tails(key, head, limit)
  local members = call('ZRANGEBYLEX', key, '[' .. head, '(' .. head .. '\255', 'LIMIT', 0, limit or -1)
  for index, member in ipairs(members) do members[index] = string.sub(member, #head + 1) end
  return members
end

