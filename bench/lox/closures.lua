local function accumulator(total)
  return function(amount)
    total = total + amount
    return total
  end
end

local function twice(f)
  return function(x) return f(f(x)) end
end

function run()
  local sum = 0
  for i = 0, 4999 do
    local f = twice(accumulator(i))
    for j = 0, 4 do sum = sum + f(j) end
  end
  return sum
end
