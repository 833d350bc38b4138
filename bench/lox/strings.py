def next(colour):
    if colour == "red":
        return "green"
    if colour == "green":
        return "amber"
    return "red"


def run():
    colour = "red"
    matches = 0
    for _ in range(5000):
        line = ""
        for _ in range(5):
            colour = next(colour)
            line = line + colour + " "
        if line == "green amber red green amber ":
            matches = matches + 1
    return matches
