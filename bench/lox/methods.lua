local Counter = {}
Counter.__index = Counter
function Counter.new(step) return setmetatable({count = 0, step = step}, Counter) end
function Counter:value() return self.count end
function Counter:advance()
  self.count = self.count + self.step
  return self
end

local Wrapping = {value = Counter.value}
Wrapping.__index = Wrapping
function Wrapping.new(step, limit)
  local self = Counter.new(step)
  self.limit = limit
  return setmetatable(self, Wrapping)
end
function Wrapping:advance()
  Counter.advance(self)
  if self.count >= self.limit then self.count = 0 end
  return self
end

local function drive(counter, times)
  local total = 0
  for _ = 1, times do
    total = total + counter:advance():value() + counter:advance():value()
  end
  return total
end

function run() return drive(Counter.new(1), 15000) + drive(Wrapping.new(3, 100), 15000) end
