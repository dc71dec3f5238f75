"""Random loops that reduce arrays, each in several spellings of one meaning, and loops of random updates."""

from support import program

GUARDS = ("1", "b[i] > 1", "b[i] == t", "b[i] != 0 && a[i] != t")
# For each reduction: its variables, and its spellings. G is a guard, and X a number that keeps the names apart.
REDUCTIONS = {
    "count": (
        ["cX = 0"],
        ["cX += G;", "if (G) cX++;", "cX = G ? cX + 1 : cX;", "if (!(G)) {} else cX = 1 + cX;"],
    ),
    "both arms": (
        ["sX = 9 * N"],
        [
            "sX += G ? a[i] : 0 - b[i];",
            "if (G) sX += a[i]; else sX -= b[i];",
            "sX = G ? a[i] + sX : sX - b[i];",
        ],
    ),
    "nested, with two sums": (
        ["sX = 0", "nX = 0"],
        [
            "EncInt kX = G && a[i] > t; sX += kX ? a[i] : 0; nX += kX;",
            "if (G) { if (a[i] > t) { sX += a[i]; nX += 1; } }",
            "if (G && a[i] > t) { nX++; sX = sX + a[i]; }",
        ],
    ),
    "group-by": (
        ["hX[4]"],
        [
            "for (int j = 0; j < 4; j++) hX[j] += G && b[i] == j ? a[i] : 0;",
            "if (G) hX[b[i]] += a[i];",
            "if (G) hX[b[i]] = a[i] + hX[b[i]];",
            "for (int j = 0; j < 4; j++) if (G) if (b[i] == j) hX[j] += a[i];",
        ],
    ),
    "flag": (
        ["fX = 0"],
        [
            "fX = fX || (G && a[i] == 5);",
            "if (G && a[i] == 5) fX = 1;",
            "if (!fX) { if (G && a[i] == 5) fX = 1; }",
            "if (fX == 0) fX = G && a[i] == 5;",
        ],
    ),
    "first hit": (
        ["pX = N", "_fX = 0"],
        [
            "if (!_fX && G && a[i] > 4) { _fX = 1; pX = i; }",
            "if (G && a[i] > 4) { if (!_fX) pX = i; _fX = 1; }",
            "if (pX == N && G && a[i] > 4) pX = i;",
        ],
    ),
    "greatest": (
        ["mX = 0"],
        [
            "mX = max(mX, G ? a[i] : 0);",
            "if (G) mX = max(a[i], mX);",
            "if (G && a[i] > mX) mX = a[i];",
            "if (G) mX = mX >= a[i] ? mX : a[i];",
        ],
    ),
    "least, and where": (
        ["mX = 8", "pX = N"],
        [
            "EncInt kX = G ? a[i] : 8; pX = kX < mX ? i : pX; mX = min(mX, kX);",
            "if (G && a[i] < mX) { mX = a[i]; pX = i; }",
            "if (G) { if (mX > a[i]) { pX = i; mX = a[i]; } }",
        ],
    ),
    "greatest by group": (
        ["hX[4]"],
        [
            "for (int j = 0; j < 4; j++) hX[j] = max(hX[j], b[i] == j ? a[i] : 0);",
            "hX[b[i]] = max(hX[b[i]], a[i]);",
            "if (a[i] > hX[b[i]]) hX[b[i]] = a[i];",
        ],
    ),
}
DECLARATIONS = "const int N = {}; input EncInt a[N] in 0..7, b[N] in 0..3, t in 0..3;"


def inputs_for(random, length):
    return {
        "a": [random.randint(0, 7) for _ in range(length)],
        "b": [random.randint(0, 3) for _ in range(length)],
        "t": random.randint(0, 3),
    }


def spelled(choices, length):
    """The program of some (reduction, guard, spelling) in one loop. A variable that starts with _ is not printed."""
    variables, steps = [], []
    for number, (name, guard, spelling) in enumerate(choices):
        own, spellings = REDUCTIONS[name]
        variables += [variable.replace("X", str(number)) for variable in own]
        steps.append(spellings[spelling].replace("X", str(number)).replace("G", f"({guard})"))
    prints = (f"print({name.split()[0].split('[')[0]});" for name in variables if not name.startswith("_"))
    body = f"EncInt {', '.join(variables)};\nfor (int i = 0; i < N; i++) {{ {' '.join(steps)} }}\n{' '.join(prints)}"
    return program(body, DECLARATIONS.format(length))


def respellings(random, length):
    """Two programs of one meaning."""
    meanings = [(name, random.choice(GUARDS)) for name in random.sample(sorted(REDUCTIONS), random.randint(1, 3))]
    return [
        spelled([(name, guard, random.randrange(len(REDUCTIONS[name][1]))) for name, guard in meanings], length)
        for _ in range(2)
    ]


def tangled_loop(random, length):
    """A loop whose updates resemble reductions, and often are none."""

    def value():
        return random.choice(["a[i]", "a[i]", "b[i]", "t", "i", "x", "y", "f", "0", "1", "h[b[i]]", "a[y]"])

    def condition(depth=0):
        if depth < 2 and random.random() < 0.35:
            return f"({condition(depth + 1)} {random.choice(['&&', '&&', '||'])} {condition(depth + 1)})"
        left, right = random.sample(["a[i]", random.choice(["x", "x", "y", "t", "2", "h[b[i]]"])], 2)
        return random.choice(
            ["f", "!f", "y == 0", *[f"{left} {random.choice(['<', '>', '<=', '>=', '=='])} {right}"] * 5]
        )

    def statement(depth=0):
        if depth < 2 and random.random() < 0.7 - 0.4 * depth:
            arms = [" ".join(statement(depth + 1) for _ in range(random.randint(1, 3))) for _ in range(2)]
            return f"if ({condition()}) {{ {arms[0]} }}" + f" else {{ {arms[1]} }}" * (random.random() < 0.25)
        target = random.choice(["x", "x", "y", "h[b[i]]", "h[b[i] - 1]"])
        return random.choice(
            [
                *["x = a[i];", "y = i;"] * 2,
                f"f = {random.choice(['1', '1', '0', f'({condition()}) != 0'])};",
                f"{target} = {random.choice(['min', 'max'])}({target}, {value()});",
                f"{target} {random.choice(['=', '+=', '-='])} {value()};",
                f"s {random.choice(['+=', '-='])} {value()};",
            ]
        )

    steps = " ".join(statement() for _ in range(random.randint(1, 3))) + " p[i] = " + random.choice("xsf000") + ";"
    start = f"EncInt x = {random.choice(['0', '7', 'a[0]'])}, y = {random.choice('01')}, f = {random.choice('001')};"
    prints = " ".join(f"print({name});" for name in random.sample("xyfshp", random.randint(2, 6)))
    body = f"{start} EncInt s, h[3], p[N];\nfor (int i = 0; i < N; i++) {{ {steps} }}\n{prints}"
    return program(body, DECLARATIONS.format(length))
