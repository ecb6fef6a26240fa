local head = as_part(take())
local conversations = tails(MEMBERSHIPS, head)
give(#conversations)
for _, id in ipairs(conversations) do give(id) end
for _, id in ipairs(tails(PERSONAL, head)) do
  if is_live(id) then give(id) end
end
return answer_within(take_number())
