def accumulator(total):
    def add(amount):
        nonlocal total
        total = total + amount
        return total

    return add


def twice(f):
    def both(x):
        return f(f(x))

    return both


def run():
    sum = 0
    for i in range(5000):
        f = twice(accumulator(i))
        for j in range(5):
            sum = sum + f(j)
    return sum
