local Tree = {}
Tree.__index = Tree
function Tree.new(left, right) return setmetatable({left = left, right = right}, Tree) end
function Tree:size()
  if self.left == nil then return 1 end
  return 1 + self.left:size() + self.right:size()
end

local function grow(depth)
  if depth == 0 then return Tree.new(nil, nil) end
  return Tree.new(grow(depth - 1), grow(depth - 1))
end

function run()
  local kept = grow(12)
  local total = 0
  for _ = 1, 40 do total = total + grow(8):size() end
  return total + kept:size()
end
