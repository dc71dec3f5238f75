"""Hypothesis strategies for whole programs, with loops over arrays so that packing has work to do."""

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
