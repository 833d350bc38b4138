local function next(colour)
  if colour == "red" then return "green" end
  if colour == "green" then return "amber" end
  return "red"
end

function run()
  local colour = "red"
  local matches = 0
  for _ = 1, 5000 do
    local line = ""
    for _ = 1, 5 do
      colour = next(colour)
      line = line .. colour .. " "
    end
    if line == "green amber red green amber " then matches = matches + 1 end
  end
  return matches
end
