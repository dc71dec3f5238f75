"""Random programs of plain loops over secret arrays. The unroller, which runs every turn, says what they mean."""

import random

from support import program

SIDE = 6
HELPERS = f"""
EncInt pixel(EncInt image[][], int row, int column) {{
  if (row < 0 || row >= {SIDE}) return 0;
  if (column < 0) return image[row][0];
  return column < {SIDE} ? image[row][column] : -image[row][{SIDE - 1}];
}}
int wrapped(int index) {{
  while (index < 0) index += {SIDE};
  return index % {SIDE};
}}
EncInt total(EncInt row[]) {{
  EncInt all = 0;
  for (int i = 0; i < row.size; i++) all += row[i];
  return all;
}}
"""


class RandomLoops:
    """Many of the loops carry something from turn to turn, so that they must not run together."""

    def __init__(self, seed):
        self.draw = random.Random(seed)
        self.counters, self.locals, self.names, self.products = [], [], 0, 3
        square = [[self.draw.randint(-2, 2) for _ in range(SIDE)] for _ in range(2 * SIDE)]
        self.inputs = {"x": square[:SIDE], "w": square[SIDE:], "v": [self.draw.randint(-2, 2) for _ in range(SIDE)]}
        declared = f"""input EncInt x[{SIDE}][{SIDE}] in -2..2, v[{SIDE}] in -2..2;
            input int w[{SIDE}][{SIDE}];
            EncInt a[{SIDE}][{SIDE}], b[{SIDE}], flat[{SIDE * SIDE}], s, t;
            int n, shared, table[{SIDE}];{HELPERS}"""
        body = "\n".join(self.loop(0) for _ in range(self.draw.randint(1, 3)))
        self.source = program(
            f"{body}\nprint(a); print(b); print(flat); print(s - t); print(n); print(table);", declared
        )

    def fresh(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def counter(self):
        return self.draw.choice(self.counters[-2:] + self.counters or ["2"])

    def loose_index(self):
        return f"{self.counter()} {self.draw.choice('+-')} {self.draw.choice([self.counter(), '1'])}"

    def index(self):
        if self.draw.random() < 0.75:
            return self.counter()
        return self.draw.choice(
            [f"wrapped({self.loose_index()})", f"{SIDE - 1} - {self.counter()}", f"{self.counter()} / 2", "0", "n % 5"]
        )

    def public(self):
        return self.draw.choice(
            [f"w[{self.index()}][{self.index()}]", "2", "-1", self.counter(), f"table[{self.index()}]"]
        )

    def condition(self):
        simple = f"{self.loose_index()} {self.draw.choice(['<', '>=', '==', '!='])} {self.draw.randint(0, SIDE)}"
        return self.draw.choice(
            [simple, simple, f"{simple} && {self.public()} > 0", f"{self.counter()} % 2 || {simple}"]
        )

    def target(self):
        flat = f"flat[{SIDE} * ({self.index()}) + {self.index()}]"
        choices = [f"a[{self.index()}][{self.index()}]", f"b[{self.index()}]", flat, self.draw.choice("st")]
        return self.draw.choice(choices + self.locals * 2)

    def secret(self, depth=0):
        kind = self.draw.randrange(10 if depth < 2 else 5)
        if kind < 2:
            return self.draw.choice([f"x[{self.index()}][{self.index()}]", f"v[{self.index()}]"])
        if kind == 2:
            return self.draw.choice(
                [f"pixel(x, {self.loose_index()}, {self.loose_index()})", f"total(x[{self.index()}])"]
            )
        if kind < 5:
            return self.target() if self.draw.random() < 0.6 else f"matmul(w[{self.index()}], v)"
        if kind == 5 and self.products > 0:
            self.products -= 1
            return f"({self.secret(2)}) * v[{self.index()}]"
        if kind == 6:
            return f"({self.condition()} ? {self.secret(depth + 1)} : {self.public()})"
        if kind == 7:
            return f"({self.secret(depth + 1)} - {self.secret(depth + 1)})"
        return f"{self.public()} * {self.secret(depth + 1)}"

    def statement(self, depth):
        kind = self.draw.randrange(20)
        if kind < 5 and depth < 3:
            return self.loop(depth)
        if kind == 5:
            return f"if ({self.condition()}) {self.block(depth + 1)} else {self.block(depth + 1)}"
        if kind == 6:
            return f"if ({self.condition()}) {self.draw.choice(['continue', 'continue', 'break'])};"
        if kind < 9:
            value = self.secret()
            self.locals.append(self.fresh("e"))
            return f"EncInt {self.locals[-1]} = {value};"
        if kind == 9:
            return self.draw.choice(
                [
                    f"flat[n++ % {SIDE * SIDE}] = {self.secret()};",
                    f"table[{self.index()}] = {self.counter()} - 1;",
                    "n += 2;",
                ]
            )
        if kind == 10:
            return self.draw.choice([f"print({self.secret()});", f"b = x[{self.index()}];", f"a[{self.index()}] += b;"])
        target = self.target()
        return f"{target} {self.draw.choice(['=', '=', '+=', '+=', '-=', f'= {target} +'])} {self.secret()};"

    def block(self, depth):
        outer = list(self.locals)
        text = " ".join(self.statement(depth) for _ in range(self.draw.randint(1, 3 if depth < 4 else 1)))
        self.locals = outer
        return f"{{ {text} }}"

    def loop(self, depth):
        is_shared = "shared" not in self.counters and self.draw.random() < 0.2
        name = "shared" if is_shared else self.fresh("i")
        header = self.draw.choice(
            [f"0; {name} < {SIDE}; {name}++"] * 3
            + [f"{SIDE - 1}; {name} >= 0; {name}--", f"1; {name} + 1 < {SIDE}; {name} = {name} + 2"]
            + [f"0; {name} < {self.counter()}; {name}++", f"{self.counter()}; {name} != {SIDE}; ++{name}"]
        )
        self.counters.append(name)
        body = self.block(depth + 1)
        self.counters.pop()
        return f"for ({'' if is_shared else 'int '}{name} = {header}) {body}"
