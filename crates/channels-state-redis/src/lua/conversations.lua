-- A conversation with a due time is in its channel's `due` set, or, once a claim has found its lock taken, in that
-- lock's `waiting` set. While a lock has waiters, its holder or one of those who want it is in `due`.
local LOCKS = prefix .. 'locks'

local function conversation_key(id) return prefix .. 'conversation:' .. id end
local function due_key(channel) return prefix .. 'due:' .. channel end

-- An absent field is `false`. While it is leased, `due` is when the lease runs out.
local function conversation(id)
  local channel, last = part(id, 1)
  local scope = string.sub(id, 1, select(2, part(id, last + 1)))
  local key = conversation_key(id)
  local fields = call('HMGET', key, 'last_event', 'followed', 'lock', 'due', 'lease', 'unreleased', 'active')
  return {
    id = id, key = key, scope = scope, queue = due_key(channel), last_event = fields[1], followed = fields[2],
    lock = fields[3], due = fields[4], lease = fields[5], unreleased = fields[6], active = fields[7],
  }
end

local function set(c, field, value)
  if c[field] ~= value then set_or_clear(c.key, field, value) end
  c[field] = value
end

local function set_due(c, due)
  set(c, 'due', due)
  if due then call('ZADD', c.queue, due, c.id) else call('ZREM', c.queue, c.id) end
end

local function waiting_key(c) return prefix .. 'waiting:' .. c.scope .. c.lock end

local function wake_waiter(c)
  local first = call('ZPOPMIN', waiting_key(c))
  if first[1] then call('ZADD', c.queue, first[2], first[1]) end
end

local function set_active(c, rank)
  local head = as_part((part(c.id, 1)))
  if c.active then call('ZREM', ACTIVE, head .. padded(c.active) .. c.id) end
  if rank then call('ZADD', ACTIVE, 0, head .. padded(rank) .. c.id) end
  set(c, 'active', rank)
end

-- Whether only its logs and traces can keep it from being pruned.
local function is_bare(c) return not c.due and not c.followed and call('HEXISTS', c.key, 'state') == 0 end

-- Takes the lock of a conversation that is due, unless a lease that has not run out holds it.
local function take_lock(c)
  if not c.lock then return true end
  local holder = call('HGET', LOCKS, c.scope .. c.lock)
  if holder then
    holder = conversation(holder)
    if tonumber(holder.due) > now then return false end
    set(holder, 'lease', false)
  end
  call('HSET', LOCKS, c.scope .. c.lock, c.id)
  return true
end

-- Leases a conversation and gives its work. The caller puts it back in `due`.
local function give_lease(c, ttl, page)
  local number = unique_number()
  c.due = digits(now + ttl)
  call('HSET', c.key, 'lease', number, 'unreleased', '1', 'due', c.due)
  give(c.id, number, c.unreleased, c.followed, call('HGET', c.key, 'state'), c.last_event)
  give_entries(call('XRANGE', log_key('inbox', c.id), '-', '+', 'COUNT', page))
  give_entries(call('XRANGE', log_key('outbox', c.id), '-', '+'))
end

-- Takes the event that the next arguments hold. Says what became of it, and returns its conversation if it is stored.
local function take_event()
  local c, lock, dedupe_key, dedupe_ttl = conversation(take()), take_optional(), take(), take_number()
  local only_if_followed, follow, max_pending = take_flag(), take_flag(), take_number()
  local person, payload, inbox = take_optional(), take(), log_key('inbox', c.id)
  local trace = take_flag() and { rank = take(), message = take_optional(), payload = take() }
  if tonumber(call('ZSCORE', DEDUPE, c.scope .. dedupe_key) or 0) > now then return 'duplicate' end
  if only_if_followed and not c.followed then return 'not followed' end
  if call('XLEN', inbox) >= max_pending then return 'full' end

  call('ZADD', DEDUPE, digits(now + dedupe_ttl), c.scope .. dedupe_key)
  if not c.last_event then call('ZADD', CONVERSATIONS, 0, c.id) end
  set(c, 'last_event', digits((c.last_event or 0) + 1))
  if follow then set(c, 'followed', '1') end
  append(inbox, c.last_event, person, payload)
  rewrite_logs()
  if trace then
    trace.number, trace.stored, trace.person, trace.flagged = c.last_event, digits(now), person, false
    add_trace(c.id, trace)
    if person then add_person(c.id, person) end
    if not c.active or padded(c.active) < padded(trace.rank) then set_active(c, trace.rank) end
  end
  if not c.lease then
    if c.lock then
      call('ZREM', waiting_key(c), c.id)
      if c.lock ~= lock then wake_waiter(c) end
    end
    set(c, 'lock', lock)
    set_due(c, c.due and tonumber(c.due) <= now and c.due or digits(now))
  end
  return 'stored', c
end

