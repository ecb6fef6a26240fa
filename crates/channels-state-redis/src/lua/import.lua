for _ = 1, take_number() do
  local kind, id = take(), take()
  if kind == 'conversation' then
    local c = conversation(id)
    set_or_clear(c.key, 'state', take_optional())
    set(c, 'followed', take_flag() and '1')
    set(c, 'lock', take_optional())
    set_due(c, take_optional())
    set(c, 'unreleased', take_flag() and '1')
    set(c, 'last_event', take())
    set_active(c, take_optional())
    call('ZADD', CONVERSATIONS, 0, id)
    if is_bare(c) then call('ZADD', VACANT, digits(now), id) end
  elseif kind == 'dedupe' then
    call('ZADD', DEDUPE, take(), id)
  elseif kind == 'record' then
    take_record(id)
  elseif call('EXISTS', conversation_key(id)) == 0 then
    return redis.error_reply('ORPHAN an item came before its conversation')
  elseif kind == 'entry' then
    append(log_key(take(), id), take(), take_optional(), take())
  elseif kind == 'trace' then
    local t = { number = take(), rank = take(), stored = take(), message = take_optional() }
    t.person, t.flagged, t.payload = take_optional(), take_flag(), take()
    remove_trace(id, t.number)
    add_trace(id, t)
  else
    add_person(id, take())
  end
end
rewrite_logs()
return answer
