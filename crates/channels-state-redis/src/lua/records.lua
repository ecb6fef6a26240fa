local PERSONAL = prefix .. 'personal'

local function record_key(id) return prefix .. 'record:' .. id end

local function is_live(id)
  local expires = call('ZSCORE', EXPIRIES, id)
  if expires then return tonumber(expires) > now end
  return call('EXISTS', record_key(id)) == 1
end

-- A value that takes the answer over `most` bytes is only measured.
local function give_record(id, most)
  local key = record_key(id)
  local length = call('HSTRLEN', key, 'value')
  if size + length > most then
    size = size + length
  else
    give(id, unpack(call('HMGET', key, 'value', 'expires', 'owner', 'person')))
  end
end

-- Gives live records in a range of ids, until there are `limit` or they take `enough` bytes.
local function give_records(from, to, limit, enough, most)
  while limit > 0 do
    local ids = call('ZRANGEBYLEX', RECORDS, from, to, 'LIMIT', 0, 100)
    if #ids == 0 then return end
    for _, id in ipairs(ids) do
      if is_live(id) then
        give_record(id, most)
        limit = limit - 1
        if limit == 0 or size >= enough then return end
      end
    end
    from = '(' .. ids[#ids]
  end
end

local function disown(id)
  local person = call('HGET', record_key(id), 'person')
  if person then call('ZREM', PERSONAL, as_part(person) .. id) end
end

local function delete_record(id)
  disown(id)
  call('DEL', record_key(id))
  call('ZREM', RECORDS, id)
  call('ZREM', EXPIRIES, id)
end

-- Writes the record that the next arguments hold, or deletes it if they hold none.
local function take_record(id)
  if not take_flag() then return delete_record(id) end
  local key, value, expires, owner, person = record_key(id), take(), take_optional(), take_optional(), take_optional()
  disown(id)
  if person then call('ZADD', PERSONAL, 0, as_part(person) .. id) end
  call('HSET', key, 'value', value)
  set_or_clear(key, 'expires', expires)
  set_or_clear(key, 'owner', owner)
  set_or_clear(key, 'person', person)
  call('ZADD', RECORDS, 0, id)
  if expires then call('ZADD', EXPIRIES, expires, id) else call('ZREM', EXPIRIES, id) end
end

