import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { detectLanguage } from "../../gpu-workers/verifiers/instructions/language.ts";
import { countBullets, countPlaceholders, hasTitle } from "../../gpu-workers/verifiers/instructions/layout.ts";
import { countSentences } from "../../gpu-workers/verifiers/instructions/sentences.ts";
import { countCapitalWords, countWords } from "../../gpu-workers/verifiers/instructions/words.ts";

// The counts are those of NLTK 3.9.1: sentences, words, and words in capitals.
test.each([
  ["One. Two! Three? Four", 4, 4, 0],
  ["No full stop\n\nat all", 1, 5, 0],
  ["Dr. Lee met Mrs. Ray at 3.30 p.m. on Friday.", 1, 12, 0],
  ["He moved to the U.S. The rest stayed.", 2, 9, 1],
  ["Wait... what? Really?! Yes.", 3, 4, 0],
  ['She said "Go." Then she left. "Bye."', 3, 7, 0],
  ["Steps:\n1. Mix it.\n2. Bake it.", 4, 7, 0],
  ["It rose by 5. then it fell.", 1, 7, 0],
  ["Ask J. Tolkien about it.", 1, 5, 1],
  ["Choose plan B. Then rest.", 2, 5, 1],
  ["A. Background\nB. History", 3, 4, 2],
  ["Use fruit, e.g. apples. See example.com/a.b now.", 3, 11, 0],
  ["**Done.** Next (really.) End.", 3, 4, 0],
  ["“Stop.” He did.", 1, 3, 0],
  ["I CAN'T and I CANNOT, but IT'S a WELL-KNOWN fact.", 1, 13, 9],
  ["NASA/ESA (EU) paid $1,000 for A,B and U.S.A.", 1, 13, 5],
  ["snake_case naïve 3.14 don't", 1, 6, 0],
  ["नमस्ते दुनिया", 1, 5, 0],
  ["Ok.. fine -- GO--NOW", 1, 4, 2],
])("counts %j as NLTK does", (text, ...counts) => {
  expect([countSentences(text), countWords(text), countCapitalWords(text)]).toEqual(counts);
});

test("ends a sentence at an outline's letter before any heading, where NLTK needs to know the word", () => {
  // NLTK counts 2, since its vocabulary lacks "overview".
  expect(countSentences("A. Overview\nB. History")).toBe(3);
});

describe("language", () => {
  test.each([
    ["en", "The weather is very nice today and we are going to the market."],
    ["es", "Hoy hace muy buen tiempo y vamos a ir al mercado con los niños."],
    ["pt", "Hoje o tempo está muito bom e nós vamos ao mercado com as crianças."],
    ["ar", "الطقس جميل جدا اليوم ونحن ذاهبون إلى السوق"],
    ["hi", "आज मौसम बहुत अच्छा है और हम बाज़ार जा रहे हैं।"],
    ["fr", "Il fait très beau aujourd'hui et nous allons au marché."],
    ["ru", "Сегодня очень хорошая погода, и мы идём на рынок."],
    ["de", "Das Wetter ist heute sehr schön und wir gehen auf den Markt."],
    ["ja", "今日はとても天気が良いので、市場に行きます。"],
    ["it", "Oggi il tempo è molto bello e andiamo al mercato."],
    ["bn", "আজ আবহাওয়া খুব ভালো এবং আমরা বাজারে যাচ্ছি।"],
    ["uk", "Сьогодні дуже гарна погода, і ми йдемо на ринок."],
    ["th", "วันนี้อากาศดีมากและเราจะไปตลาด"],
    ["ur", "آج موسم بہت اچھا ہے اور ہم بازار جا رہے ہیں۔"],
    ["ta", "இன்று வானிலை மிகவும் நன்றாக உள்ளது."],
    ["te", "ఈ రోజు వాతావరణం చాలా బాగుంది."],
    ["bg", "Днес времето е много хубаво и ще отидем на пазара със сестра ми."],
    ["ko", "오늘은 날씨가 아주 좋아서 시장에 갑니다."],
    ["pl", "Dzisiaj jest bardzo ładna pogoda i idziemy na rynek."],
    ["he", "מזג האוויר יפה מאוד היום ואנחנו הולכים לשוק."],
    ["fa", "امروز هوا خیلی خوب است و ما به بازار می‌رویم."],
    ["vi", "Hôm nay thời tiết rất đẹp và chúng tôi đi chợ."],
    ["ne", "आज मौसम धेरै राम्रो छ र हामी बजार जाँदैछौं।"],
    ["sw", "Leo hali ya hewa ni nzuri sana na tunakwenda sokoni."],
    ["kn", "ಇಂದು ಹವಾಮಾನ ತುಂಬಾ ಚೆನ್ನಾಗಿದೆ."],
    ["mr", "आज हवामान खूप छान आहे आणि आम्ही बाजारात जात आहोत."],
    ["gu", "આજે હવામાન ખૂબ સરસ છે."],
    ["pa", "ਅੱਜ ਮੌਸਮ ਬਹੁਤ ਵਧੀਆ ਹੈ।"],
    ["ml", "ഇന്ന് കാലാവസ്ഥ വളരെ നല്ലതാണ്."],
    ["fi", "Tänään on erittäin kaunis sää ja menemme torille."],
    ["zh", "今天天气很好，我们要去市场买东西。"],
  ])("finds %s", (code, text) => {
    expect(detectLanguage(text)).toBe(code);
  });

  test("passes over addresses, and Latin names in another script", () => {
    expect(detectLanguage("Das ist schön: https://example.com/the-weather-of-the-world-this-week")).toBe("de");
    expect(detectLanguage("오늘은 날씨가 아주 좋아서 친구와 함께 the 시장에 갑니다.")).toBe("ko");
  });

  test("finds none without letters", () => {
    expect(detectLanguage("12345 !!! 🙂")).toBeUndefined();
  });
});

test("the linear scans agree with the backtracking patterns that define them", () => {
  const texts = fc.string({ unit: fc.constantFrom(..."[]*-<> a\n", "<<", ">>"), maxLength: 24, size: "max" });
  const property = fc.property(texts, (text) => {
    const all = (pattern: RegExp): string[] => text.match(pattern) ?? [];
    expect(countPlaceholders(text)).toBe(all(/\[.*?\]/g).length);
    expect(countBullets(text)).toBe(all(/^\s*\*[^*].*$/gm).length + all(/^\s*-.*$/gm).length);
    expect(hasTitle(text)).toBe(all(/<<.+>>/g).some((title) => title.replace(/^<+|>+$/g, "").trim() !== ""));
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});
