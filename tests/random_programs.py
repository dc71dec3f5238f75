"""Whole programs, from Hypothesis or a seeded generator, with loops over arrays so that packing has work to do."""

from hypothesis import strategies as st

from support import program

LENGTH = 5


def expressions(encoding, leaves, size):
    constants = st.integers(-9, 9).map("({})".format)
    if encoding == "fp":
        constants |= st.sampled_from(["0.25", "1.7", "(-0.003)"])
    binary = ["({} + {})", "({} - {})", "({} * {})"]
    unary = ["(-{})"]
    if encoding == "bin":
        binary += [f"({{}} {operator} {{}})" for operator in ("&", "|", "^", "<", "==", "<<", ">>", "/", "&&")]
        binary += ["min({}, {})", "(({0} > 3) ? {0} : {1})"]
        unary += ["(~{})", "rotl({}, 3)", "({} >>> 1)", "a[{}]"]
    secrets = st.sampled_from(leaves)
    if encoding == "int":
        secrets |= st.builds(
            str.format, st.sampled_from(["({} < {})", "max({}, {})"]), *[st.sampled_from(leaves[:2])] * 2
        )

    def grow(inner):
        return st.one_of(
            st.builds(str.format, st.sampled_from(binary), inner, inner),
            st.builds(str.format, st.sampled_from(binary[:3]), inner, constants),
            st.builds(str.format, st.sampled_from(binary[:3]), constants, inner),
            st.builds(str.format, st.sampled_from(unary), inner),
        )

    return st.recursive(secrets, grow, max_leaves=size)


@st.composite
def programs(draw, encoding, size=3):
    """The source, and the options that it needs."""
    lanes = draw(st.sampled_from([None, None, 3, 4]))
    loop = f"for (int i = 0; i < {LENGTH}; i++)"
    element = expressions(encoding, ["a[i]", "x", f"a[(i + 1) % {LENGTH}]", "(a[i] * w[i])"], size)
    derived = expressions(encoding, ["a[i]", "x", "b[i]", "s"], 2)
    statements = [
        element.map(lambda value: f"{loop} b[i] = {value};"),
        element.map(lambda value: f"{loop} s += {value};"),
        element.map(lambda value: f"{loop} for (int j = 0; j <= i; j++) b[j] -= w[j] * {value};"),
        derived.map(lambda value: f"{loop} c[i] += {value};"),
        st.integers(-6, 6).map(lambda steps: f"rotate_left(s, {steps}); rotate_right(b[1], 1);"),
        st.just("tstart(); s += x; tstop();"),
    ]
    if lanes:
        statements.append(st.just("s = sum_lanes(s + x);"))
    if draw(st.booleans()):
        statements.append(st.just("{ EncInt batch = {1, 2, 3}; s += batch * x; }"))
    if encoding != "fp":
        statements.append(element.map(lambda value: f"{loop} if (a[i] > x) b[i] = {value}; else s++;"))
    body = draw(st.lists(st.one_of(statements), min_size=1, max_size=4))

    low = 0 if encoding == "bin" else -2
    number = st.integers(low, 3)
    secret = st.lists(number, min_size=lanes, max_size=lanes) if lanes else number
    inputs = {
        "a": draw(st.lists(secret, min_size=LENGTH, max_size=LENGTH)),
        "x": draw(secret),
        "w": draw(st.lists(number, min_size=LENGTH, max_size=LENGTH)),
    }
    source = program(
        f"EncInt b[{LENGTH}], c[{LENGTH}], s;\n" + "\n".join(body) + "\nprint(b); print(c); print_batched(s, 3);",
        f"input EncInt a[{LENGTH}] in {low}..3, x in {low}..3; input int w[{LENGTH}];",
    )
    return source, {"inputs": inputs, "lanes": lanes, "width": 3 if encoding == "bin" else None}


WORD_FORMS = [
    *["{} + {}", "{} - {}", "{} ^ {}", "{} ^ {} ^ {}", "{} * {}", "{0} * {0}", "{} + {} + {} - {}"] * 2,
    *["{} & {}", "{} | {}", "{} < {}", "{} == {}", "min({}, {})", "max({}, {})", "abs({})", "-{}", "~{}"],
    *["{} / {}", "{} % {}", "{} << {}", "{} >> 1", "{} >>> 2", "rotl({}, 1)", "({} != 0) ? {} : {}"],
    *["({0} < {1}) ? {1} - {0} : {0} - {1}", "({0} & {1}) | (~{0} & {2})"],
]


def word_network(random, steps=10, copies=3, forms=WORD_FORMS):
    """Words of mixed types and ranges that reuse one another: the source, and the options that it needs."""
    width = random.choice([1, 2, 3, 4, 5, 8, 11, 16, 33, 70])
    small = [min(width, 8), max(width // 2, 1)]
    types = ["EncInt"] * 4 + [f"Enc{kind}<{bits}>" for kind in ("Uint", "Sint") for bits in small]
    names, declarations, inputs = [], [], {}
    for name in "abcd"[: random.randint(1, 4)]:
        bits = min(random.choice([1, 2, 3, 4, 7, width]), width)
        is_signed = random.random() < 0.3
        least = -(1 << bits - 1) * is_signed
        low, high = sorted(random.choice([end, random.randrange(1 << bits)]) + least for end in (0, (1 << bits) - 1))
        ranged = f" in {low}..{high}" * (bits < 60)
        declarations.append(f"input {f'EncSint<{width}>' if is_signed else 'EncInt'} {name}[{copies}]{ranged};")
        inputs[name] = [random.choice([low, high, random.randint(low, high)]) for _ in range(copies)]
        names.append(f"{name}[i]")
    lines = []
    for step in range(random.randint(1, steps)):
        form = random.choice([form for form in forms if width < 20 or not {"/", "%"} & set(form)])
        operands = [random.choice(names[-4:] if random.random() < 0.7 else names) for _ in range(4)]
        if random.random() < 0.25:
            operands[1] = str(random.randrange(1 << min(max(width // 2, 1), 12)))
        lines.append(f"{random.choice(types)} v{step} = {form.format(*operands)};")
        names.append(f"v{step}")
    lines += [f"print({name});" for name in names if name == names[-1] or random.random() < 0.2]
    source = program(f"for (int i = 0; i < {copies}; i++) {{\n" + "\n".join(lines) + "\n}", "\n".join(declarations))
    return source, {"inputs": inputs, "width": width}


COMPARISONS = ["{} < {}", "{} != {}", "abs({} - {})", "min({}, {})", "{0} < {1} ? {1} - {0} : {0} * 2"]


def _layer(random, encoding, source, length):
    """Statements that fill `y` from the array `source`, and the length of `y`."""
    other = random.choice(["x[i % N]", f"{source}[i]", f"{source}[{length} - 1 - i]", "w[i % 7][0]", "(i % 3 - 1)"])
    size, reach = random.randint(1, 12), random.randint(1, min(length, 4))
    sums = {
        f"w[i % 7][j % 5] * {source}[j]": (size, length),
        f"(i + j) % 3 * {source}[j] + 1": (size, length),
        f"x[(i * 3 + j) % N] * {source}[j]": (size, length),
        f"w[0][j] * {source}[i + j]": (length - reach + 1, reach),
        f"{source}[(i + j * j) % {length}]": (length, 3),
        f"{source}[j] * (j <= i)": (length, length),
    }
    forms = [f"y[i] = {source}[i] {sign} {other};" for sign in "+-**"] + [f"y[i] = {source}[i] * {source}[i] - i;"]
    forms += [f"y[i] = i % 2 ? {source}[i] : {source}[i] * {other};", f"y[i] = {source}[i] + (i ? y[i - 1] : 0);"]
    if encoding != "fp":
        forms += [f"y[i] = {form.format(f'{source}[i]', 'x[(i + 1) % N]')};" for form in COMPARISONS]
    choices = [(form, length) for form in forms]
    choices += [(f"for (int j = 0; j < {n}; j++) y[i] += {term};", rows) for term, (rows, n) in sums.items()] * 2
    choices += [
        (f"y[i] = 1; for (int j = 0; j < {reach}; j++) y[i] {step} {source}[(i + j) % {length}];", size)
        for step in ("*=", "= y[i] * x[0] +", "= 2 - y[i] *")
    ]
    step, length = random.choice(choices)
    return f"for (int i = 0; i < {length}; i++) {{ {step} }}", length


def layered_program(random, encoding):
    """Arrays made from arrays, by maps, matrices, stencils and chains: the source, and the options that it needs."""
    length = first_length = random.choice([1, 2, 3, 5, 8, 13, 16, 37][: 5 if encoding == "bin" else 8])
    lanes, low = random.choice([None, None, None, 2, 3]), 0 if encoding == "bin" else random.choice([-1, 0])
    lines, source = [], "x"
    for name in ["p", "q", "r"][: random.randint(1, 2 if encoding == "bin" else 3)]:
        loop, length = _layer(random, encoding, source, length)
        lines += [f"EncInt {name}[{length}];", loop.replace("y[", f"{name}[")]
        if lanes and random.random() < 0.3:
            lines.append(random.choice([f"rotate_left({name}[0], 1);", f"{name}[0] = sum_lanes({name}[0]);"]))
        lines += [f"print({name});"] * (random.random() < 0.2)
        source = name
    lines.append(f"for (int i = 0; i < {length}; i++) print_batched({source}[i], {lanes or 1});")
    secrets = [[random.randint(low, 2) for _ in range(lanes or 1)] for _ in range(first_length)]
    inputs = {
        "x": secrets if lanes else [value for (value,) in secrets],
        "w": [[random.randint(-2, 2) for _ in range(5)] for _ in range(7)],
    }
    options = {"inputs": inputs, "lanes": lanes, "width": random.randint(2, 4) if encoding == "bin" else None}
    if encoding == "int":
        options["plain_modulus"] = random.choice([None, 257, 12289, 65537])
    declarations = f"const int N = {first_length}; input EncInt x[N] in {low}..2; input int w[7][5];"
    return program("\n".join(lines), declarations), options


ARITHMETIC_FORMS = [
    *["{} + {}", "{} - {}", "{} * {}", "{0} * {0}", "{} * {} + {}", "-{}", "~{}", "{} << 2", "{} * 255"] * 2,
    *["min({}, {})", "max({}, {})", "abs({})", "({} < {}) * {}", "({} == {}) ? {} : {}", "{} ^ {}", "{} >> 1"],
    "a[{} & 1]",
]


def typed_network(random):
    """Words and residues that are made from one another: the source, and the options that it needs."""
    types = ["EncMod"] * 4 + ["EncBool"] + [f"Enc{kind}<{bits}>" for kind in ("Uint", "Sint") for bits in (1, 3, 6)]
    forms = ["{}", "{} + {}", "{} - {}", "{} * {}", "-{}", "~{}", "{} * 3 - 2", "{} < {}", "{} == {}", "!{}"]
    forms += ["min({}, {})", "max({}, {})", "abs({})", "({} != 0) ? {} : {}", "{} && {}", "m[{}]"]
    names, lines = ["m[0]", "m[1]", "u", "s"], []
    for step in range(random.randint(1, 5)):
        operands = [random.choice(names[-3:] if random.random() < 0.5 else names) for _ in range(3)]
        lines.append(f"{random.choice(types)} v{step} = {random.choice(forms).format(*operands)}; print(v{step});")
        names.append(f"v{step}")
    declarations = "input EncMod m[2] in -2..3; input EncUint<2> u; input EncSint<5> s in -3..2;"
    inputs = {"m": [random.randint(-2, 3) for _ in range(2)], "u": random.randint(0, 3), "s": random.randint(-3, 2)}
    return program("\n".join(lines), declarations), {"inputs": inputs, "plain_modulus": random.choice([None, 2, 5, 17])}
