function run()
  local ball = {x = 0.5, y = 20.5, dx = 1.5, dy = 0.25, mass = 2.5, bounces = 0}
  local energy = 0
  for _ = 1, 40000 do
    ball.dy = ball.dy - 0.125
    ball.x = ball.x + ball.dx
    ball.y = ball.y + ball.dy
    if ball.y < 0 and ball.dy < 0 then
      ball.dy = -ball.dy
      ball.bounces = ball.bounces + 1
    end
    energy = energy + (ball.dx * ball.dx + ball.dy * ball.dy) / ball.mass
  end
  return energy + ball.x + ball.bounces
end
