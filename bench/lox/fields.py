class Ball:
    def __init__(self):
        self.x = 0.5
        self.y = 20.5
        self.dx = 1.5
        self.dy = 0.25
        self.mass = 2.5
        self.bounces = 0


def run():
    ball = Ball()
    energy = 0
    for _ in range(40000):
        ball.dy = ball.dy - 0.125
        ball.x = ball.x + ball.dx
        ball.y = ball.y + ball.dy
        if ball.y < 0.0 and ball.dy < 0.0:
            ball.dy = -ball.dy
            ball.bounces = ball.bounces + 1
        energy = energy + (ball.dx * ball.dx + ball.dy * ball.dy) / ball.mass
    return energy + ball.x + ball.bounces
