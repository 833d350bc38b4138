class Counter:
    def __init__(self, step):
        self.count = 0
        self.step = step

    def value(self):
        return self.count

    def advance(self):
        self.count = self.count + self.step
        return self


class Wrapping(Counter):
    def __init__(self, step, limit):
        super().__init__(step)
        self.limit = limit

    def advance(self):
        super().advance()
        if self.count >= self.limit:
            self.count = 0
        return self


def drive(counter, times):
    total = 0
    for _ in range(times):
        total = total + counter.advance().value() + counter.advance().value()
    return total


def run():
    return drive(Counter(1), 15000) + drive(Wrapping(3, 100), 15000)
