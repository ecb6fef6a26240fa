for _, tail in ipairs(tails_before(ACTIVE, as_part(take()), take(), take())) do
  give(string.sub(tail, WIDTH + 1), string.sub(tail, 1, WIDTH))
end
return answer_within(take_number())
