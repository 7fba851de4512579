import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { prepare } from "../../gpu-workers/verifiers/math/math.ts";
import type { Ballot, Checker, Verdict } from "../../gpu-workers/verifiers/verifier.ts";

const SEED = { seed: 7, numRuns: 200 };

function check(reference: unknown, boxed: string, vote = false): unknown {
  const options = { type: "math", strict: false, vote, timeout_ms: 5000 } as const;
  const checker = prepare(options, { prompt: "", reference }, { python: "", renewDeadline() {} }) as Checker;
  return checker.check({ text: `So we get $\\boxed{${boxed}}$.`, turns: [], isCutOff: false });
}

const passes = (reference: unknown, boxed: string): boolean => (check(reference, boxed) as Verdict).passed;
const keyOf = (boxed: string): string | undefined => (check(undefined, boxed, true) as Ballot).key;
const linesOf = (table: string): string[] => table.trim().split("\n");

/** A line is a reference, then answers that are right after ✓, and wrong after ✗. */
const CASES = {
  numbers: String.raw`
0.5 ✓ 1/2 ✓ \frac{2}{4} ✓ \dfrac12 ✓ .50 ✓ ½ ✓ 5e-1 ✓ 2^{-1} ✓ 50\% ✓ 1:2 ✗ 0.51 ✗ -0.5 ✗ 0.5000000001 ✗ 50
10^{-12} ✓ 1e-12 ✓ 0.000000000001 ✓ 1 \times 10^{-12} ✓ 10^-12 ✓ 10**(-12) ✗ 10^{-13} ✗ 0
1/2^{99} ✓ 2^{-99} ✗ 1/2^{98}
12345678901234567890 ✓ 12,345,678,901,234,567,890 ✗ 12345678901234567891 ✗ 1.2345678901234567e19
2^{2024}+1 ✓ 1+4^{1012} ✗ 2^{2024} ✗ \frac{\sqrt2\sqrt2}{2}2^{2024}
1200 ✓ 1,200 ✓ 1{,}200 ✓ 1\,200 ✓ 1,\!200 ✓ \$1,200.00 ✓ 1.2 thousand ✓ +1200 ✗ 1, 200 ✗ 1.200 ✗ 12 00
23 ✓ 023 ✓ 23. ✓ \mathbf{23} ✓ \text{23} ✓ ２３ ✗ 2 3 ✗ 2,3 ✗ 23! ✗ 23i ✗ 23x ✗ 23\pi ✗ 23 pi ✗ 23 e ✗ 23\mathrm{i}
\frac{7}{2} ✓ 3\frac12 ✓ 3 1/2 ✓ 3½ ✓ {7 \over 2} ✗ 31/2 ✗ 3\cdot\frac12
-\frac{7}{2} ✓ -3\frac{1}{2} ✓ −3.5 ✓ \frac{7}{-2} ✗ -2.5
\frac16 ✓ 0.1\overline{6} ✓ 0.1\bar6 ✓ 0.1(6) ✗ 0.\overline{16}
7 ✓ seven ✓ x=7 ✓ 3+4=7 ✓ a+b=7 ✓ \text{Area} = 7 ✓ \{7\} ✓ (7) ✗ 3=7 ✗ 7=3 ✗ 2x=7 ✗ x>7 ✗ x\neq7 ✗ \pm7 ✗ 6\pm1 ✗ \text{not }7 ✗ 7 \approx 3
0 ✓ \sin\pi ✓ \ln 1 ✓ -0 ✓ e^{i\pi}+1 ✗ 10^{-300} ✗ e^{-1000} ✗ x^2-4=0 ✗ \emptyset ✗ 0/0
120 ✓ 5! ✓ \binom{10}{3} ✓ {10 \choose 7} ✓ \lfloor 120.7 \rfloor ✓ \frac{2024!}{2023!}-1904 ✗ 5!! ✗ \lceil 120.2 \rceil
\frac{\sqrt2}{2} ✓ 1/\sqrt{2} ✓ sqrt(2)/2 ✓ √2/2 ✓ \sin 45^\circ ✓ \cos\frac{\pi}{4} ✓ 2^{-1/2} ✗ \frac{\sqrt2}{2}+10^{-30} ✗ \sin 45
1+\sqrt2 ✓ \sqrt{3+2\sqrt2} ✓ \frac{1}{\sqrt2-1} ✗ \sqrt3
-2 ✓ \sqrt[3]{-8} ✓ 2i^2 ✓ \log_2\frac14 ✓ \log 0.01 ✗ \sqrt{-4} ✗ 2
3+4i ✓ 4i+3 ✓ (2+i)^2 ✓ \frac{25}{3-4i} ✗ 3-4i ✗ 5
\frac{\pi}{4} ✓ \arctan 1 ✓ \tan^{-1}(1) ✓ pi/4 ✓ 0.25π ✓ 45^\circ ✓ \arccos\frac{1}{\sqrt2} ✗ 45 ✗ \frac{\pi}{4}^\circ
101_2 ✓ 101_{2} ✓ 101 ✗ 101_3
\infty ✓ +\infty ✓ ∞ ✓ \text{infinity} ✗ -\infty ✗ 1/0`,
  "rounded decimals": String.raw`
\frac13 ✓ 0.333333 ✓ 0.3333333333 ✓ 33.3333\% ✓ \frac13 \approx 0.33 ✗ 0.33 ✗ 0.33333 ✗ 0.333334 ✗ 0.3333330
\pi ✓ 3.14159 ✗ 3.14 ✗ 22/7 ✗ 3.14160
1234567 ✗ 1234567.01 ✗ 1234570
0.1234567 ✗ 0.123457
2.33 ✓ \frac73 ✓ 2.330 ✗ 2.333 ✗ 2.3 ✗ \frac{2333}{1000} ✗ \frac{16}{7}
0.3 ✗ \frac13
12.5 ✗ \frac{187}{15}`,
  units: String.raw`
5\text{ cm} ✓ 5 ✓ 5cm ✓ 5 centimeters ✓ 0.05\,\mathrm{m} ✓ 50 mm ✗ 5 m ✗ 5\text{ m} ✗ 5 kg ✗ 5\text{ cm}^2 ✗ 5 apples ✗ 0.05
5 ✓ 5 apples ✓ 5\text{ m/s}^2 ✓ \$5 ✓ 5\% ✓ 5^\circ ✓ 5\text{ square units} ✗ 5 million ✗ 5 or more ✗ 5\text{ maybe six} ✗ 5 squared ✗ 5m ✗ 5 xy ✗ 5\text{ (or 6)}
2 million ✓ 2000000 ✓ 2\times10^6 ✓ \$2\text{ million} ✗ 2 ✗ 2 billion
12 \text{ ft}^2 ✓ 12 square feet ✓ 12 sq ft ✓ 12 ft² ✓ 1728\text{ in}^2 ✗ 12 feet
36 km/h ✓ 10 m/s ✓ 36\text{ kilometers per hour} ✗ 36 mph ✗ 36 km
\$0.75 ✓ 75 cents ✓ 0.75 dollars ✗ 0.75 cents ✗ €0.75 ✗ 75
25\% ✓ 25 ✓ 0.25 ✓ \frac14 ✓ 25 percent ✗ 0.25\% ✗ 2500
30^\circ ✓ 30 ✓ 30° ✓ 30\text{ degrees} ✓ \frac{\pi}{6} ✗ 30\text{ radians}
3 red apples ✓ 3 apples ✗ 3 pears
20°C ✓ 20 degrees Celsius ✓ 20^\circ\text{C} ✓ 20 ✗ 20°F
6:15 pm ✓ 6:15\text{ P.M.} ✓ 6:15 ✗ 6:15 am ✗ 2:05 pm ✗ 12:30 pm
\frac{\sqrt3}{4} s^2 ✓ \frac{s^2\sqrt3}{4} ✗ \frac{\sqrt3}{4}`,
  expressions: String.raw`
x^2-1 ✓ (x-1)(x+1) ✓ x**2 - 1 ✓ x²−1 ✓ f(x)=x^2-1 ✓ [x+1][x-1] ✗ x^2+1 ✗ y^2-1 ✗ X^2-1 ✗ x^2-1+10^{-40}
|x| ✓ \sqrt{x^2} ✓ \left|-x\right| ✗ x ✗ -x
x ✓ \frac{x^2}{x} ✗ |x| ✗ \sqrt{x^2} ✗ \lfloor x\rfloor
|x-50| ✗ 50-x
||x|-1| ✓ |1-|x|| ✗ |x|-1 ✗ |x-1|
|ab| ✓ |a||b| ✗ ab
\max(a,b) ✓ \frac{a+b+|a-b|}{2} ✗ a ✗ b
\ln|x|+C ✓ C+\ln|x| ✗ \ln x+C ✗ \ln|x|
\sin 2x ✓ 2\sin x\cos x ✓ 2 sin(x) cos(x) ✗ 2\sin x
1 ✓ \sin^2x+\cos^2x ✗ \frac{|x|}{x}
\frac{n(n-1)}{2} ✓ \binom n2 ✓ \frac{n!}{2(n-2)!} ✗ \binom{n+1}{2}
\frac{a!}{b!(a-b)!} ✓ \binom{a}{b} ✓ \binom{a}{a-b} ✗ \binom{b}{a}
\lfloor (n+1)/2\rfloor ✓ \lceil n/2\rceil ✓ n-\lfloor n/2\rfloor ✗ \lfloor n/2\rfloor ✗ (n+1)/2
\frac{\pi}{3}+2k\pi ✓ \frac{\pi}{3}+2\pi n ✗ \frac{\pi}{3}+n\pi ✗ \frac{\pi}{3}+2x\pi
(f(x), g(x)) = (x, 2x) ✓ (x, x+x) ✗ (2x, x)
1+\pi k ✓ 1+n\pi ✗ 1+2n\pi
x^2+C ✓ x^2+c ✗ x^2+y ✗ x^2
\lfloor n^2/4\rfloor ✓ \lfloor n/2\rfloor\lceil n/2\rceil ✗ n^2/4
(-1)^n ✓ \cos(n\pi) ✗ 1 ✗ -1
2^{2^n} ✓ 4^{2^{n-1}} ✗ 4^n
2e-1+x ✓ x+0.2
2e + 1 ✓ 1+2e ✗ 20
f(a+b) ✓ f(b+a) ✗ f(a)+f(b)
f(n)=2n+1 ✓ f(m)=2m+1 ✓ f(n)=2n+1\text{ for all }n ✗ f(m)=2n+1
\frac12mv^2 ✓ 0.5 m v^2 ✗ 0.5
4y+4=x ✓ \frac{x}{4}-1 ✗ 4 ✗ \frac{x}{4}
\frac{3}{2}mg ✓ \frac{3gm}{2} ✗ 1.5
\frac1e ✓ e^{-1} ✗ e
y=\pm\frac12x ✓ x\pm2y=0 ✗ y=\frac x2
x^{2024}+x^{1001}+1 ✓ 1+x^{1001}(1+x^{1023}) ✗ x^{2024}+x^{1001} ✗ x^{2024}+|x|^{1001}+1
abc ✓ cba ✓ a\cdot b\cdot c ✗ ab
dog ✓ \text{Dog} ✓ a dog ✗ god ✗ dog or cat
\text{no} ✓ No ✗ on ✗ yes`,
  relations: String.raw`
y=2x+3 ✓ 2x+3 ✓ 2x-y+3=0 ✓ 2y=4x+6 ✓ 3+2x=y ✓ f(x)=2x+3 ✗ y=2x-3 ✗ x=2y+3 ✗ z=2x+3 ✗ 0=0 ✗ x=x
x^2+y^2=25 ✓ \frac{x^2}{25}+\frac{y^2}{25}=1 ✗ 25 ✗ x^2-y^2=25 ✗ x^2+y^2\le25
x=5 ✓ 5 ✓ 5=x ✓ x=\frac{10}{2}=5 ✗ y=5 ✗ x=4=5 ✗ x=5,x=6
x=1,y=2 ✓ y=2,x=1 ✓ (1,2) ✓ (x,y)=(1,2) ✗ x=2,y=1 ✗ (2,1) ✗ (y,x)=(1,2)
x+y<3 ✓ 3>y+x ✓ -x-y>-3 ✗ x+y>3 ✗ x+y\le3
x\ge2 ✓ 2\le x ✓ x>=2 ✓ [2,\infty) ✓ x\in[2,+\infty) ✓ \{x\mid x\geq2\} ✗ x>2 ✗ x\le2 ✗ 2 ✗ y\ge2
(1,4] ✓ 1<t\le4 ✓ 4\ge t>1 ✓ x>1\text{ and }x\le4 ✗ (1,4) ✗ [1,4] ✗ 1,4 ✗ x>1\text{ or }x\le4
(-\infty,0)\cup(2,\infty) ✓ x<0\text{ or }x>2 ✓ (2,\infty) U (-\infty,0) ✗ (2,\infty) ✗ x<0\text{ and }x>2
x\ne1 ✓ (-\infty,1)\cup(1,\infty) ✓ \mathbb{R}\setminus\{1\} ✗ 1
\mathbb{R} ✓ (-\infty,\infty) ✓ \text{all real numbers} ✗ \mathbb{Z}`,
  structures: String.raw`
1,2,3 ✓ 3,2,1 ✓ \{2,1,3\} ✓ 1, 2, \text{ and } 3 ✓ x=1\text{ or }x=2\text{ or }x=3 ✗ 1,2 ✗ 1,2,3,4 ✗ 1,2,2 ✗ 123
3 ✗ 3,4 ✗ 3\text{ or }4 ✗ \{3,4\} ✗ (3,4) ✗ [3,3.5] ✗ 3;4 ✗ 3\quad4 ✗ 3\\4 ✗ 4\text{ or }3
120,240 ✓ 120, 240 ✓ 120240 ✗ 120 ✗ 240, 120
12,345 ✓ 12345 ✗ 345, 12
120, 240 ✓ 240, 120 ✗ 120240
(2,100) ✓ \left(2, 10^2\right) ✓ \langle2,100\rangle ✗ (100,2) ✗ 2100 ✗ \{2,100\} ✗ [2,100]
1\pm\sqrt2 ✓ 1-\sqrt2,1+\sqrt2 ✓ x=\frac{2\pm\sqrt8}{2} ✗ 1+\sqrt2
\emptyset ✓ \{\} ✓ \varnothing ✓ \text{no solution} ✗ \{0\}
\begin{pmatrix}1&2\\3&4\end{pmatrix} ✓ \begin{bmatrix}1&4/2\\3&4\\\end{bmatrix} ✓ [[1,2],[3,4]] ✓ \left(\begin{array}{cc}1&2\\3&4\end{array}\right) ✗ \begin{pmatrix}1&3\\2&4\end{pmatrix} ✗ (1,2,3,4) ✗ \begin{vmatrix}1&2\\3&4\end{vmatrix}
\begin{pmatrix}1\\2\\3\end{pmatrix} ✓ (1,2,3) ✗ (3,2,1) ✗ \begin{pmatrix}1&2&3\end{pmatrix}
\frac12\begin{pmatrix}1\\2\end{pmatrix} ✓ \begin{pmatrix}0.5\\1\end{pmatrix} ✗ \begin{pmatrix}1\\2\end{pmatrix}
1:2:3 ✓ 1 : 2 : 3 ✓ 2:4:6 ✗ 3:2:1
B ✓ (B) ✓ \text{(B)} ✓ \textbf{(B) }12 ✓ B. 12 ✓ b ✓ \text{Option B} ✗ C ✗ A, B ✗ (B)\text{ or }(C) ✗ (B) (C) ✗ AB ✗ BC
\text{(D)} ✓ D ✗ A ✗ ABCD
12 ✓ \textbf{(B)}\ 12 ✗ B ✗ (A) 11 (B) 12
(B) 12 ✓ B ✓ 12 ✗ (C) 12`,
};

describe.each(Object.entries(CASES))("%s", (_, table) => {
  test.each(linesOf(table).map((line) => line.split(/ (?=[✓✗])/)))("%s", (reference, ...answers) => {
    const verdicts = answers.map((each) => `${passes(reference, each.slice(2)) ? "✓" : "✗"} ${each.slice(2)}`);
    expect(verdicts).toEqual(answers);
  });
});

test("a vote gives each line one key, and no two lines the same", () => {
  const classes = linesOf(String.raw`
0.5 ~ 1/2 ~ \frac{2}{4} ~ 50\% ~ \sin\frac{\pi}{6} ~ x=0.5 ~ \frac{a}{2a}
0.500001
\frac13 ~ 0.\overline{3}
0.333333
x^2-1 ~ (x-1)(x+1)
x^2+1
|x| ~ \sqrt{x^2}
x
\sqrt8 ~ 2\sqrt2 ~ 2^{1.5}
10 ~ \sqrt{10}^2 ~ \$10 ~ 10 apples
10^{100}
10^{100}+1
5 cm ~ 0.05 m
5 m
x=5 ~ 5
y=5
y=2x+3 ~ 4x-2y+6=0
x=1,y=2 ~ y=2,x=1
x=2,y=1
1,2 ~ \{2,1\}
(1,2) ~ 1<x<2
(2,1)
[1,2]
C ~ (C) ~ \text{(C) } 4
dog ~ \text{Dog}
god`).map((line) => new Set(line.split(" ~ ").map(keyOf)));
  expect(classes.map((keys) => keys.size)).toEqual(classes.map(() => 1));
  expect(new Set(classes.flatMap((keys) => [...keys]).filter(Boolean)).size).toBe(classes.length);
});

test("fractions are equal exactly when their cross products are", () => {
  const term = fc.bigInt({ min: 1n, max: 10n ** 100n });
  fc.assert(
    fc.property(term, term, term, fc.constantFrom(0n, 1n), (n, d, factor, offset) => {
      const [reference, answer] = [`${n}/${d}`, `\\frac{${n * factor + offset}}{${d * factor}}`];
      expect(passes(reference, answer)).toBe(offset === 0n);
      expect(keyOf(reference) === keyOf(answer)).toBe(offset === 0n);
    }),
    SEED,
  );
});

test("a product equals its expansion, and no other", () => {
  const small = fc.integer({ min: -30, max: 30 });
  fc.assert(
    fc.property(small, small, fc.integer({ min: -1, max: 1 }), (a, b, offset) => {
      expect(passes(`(x+(${a}))(x+(${b}))`, `x^2+(${a + b})x+(${a * b + offset})`)).toBe(offset === 0);
    }),
    SEED,
  );
});

test("functions agree with JavaScript's own to eight digits", () => {
  const functions = Object.entries({
    "\\sin": Math.sin,
    "\\cos": Math.cos,
    "\\tan": Math.tan,
    "\\arcsin": Math.asin,
    "\\arccos": Math.acos,
    "\\arctan": Math.atan,
    "\\sinh": Math.sinh,
    "\\exp": Math.exp,
    "\\ln": Math.log,
    "\\sqrt": Math.sqrt,
  });
  fc.assert(
    fc.property(fc.constantFrom(...functions), fc.integer({ min: -120, max: 120 }), ([name, own], elevenths) => {
      const value = own(elevenths / 11);
      fc.pre(elevenths % 11 !== 0 && Number.isFinite(value));
      const reference = `${name}(\\frac{${elevenths}}{11})`;
      expect(passes(reference, value.toPrecision(8))).toBe(true);
      expect(passes(reference, (value * 1.000001).toPrecision(8))).toBe(false);
    }),
    SEED,
  );
});
