"use strict";
// Searching notes in a saved page, by words alone. It follows sia/search/terms.py and sia/notes/matching.py.

const WORD_PARTS = /[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+/g;
const ACCENTS = /[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670\ufe00-\ufe0f]/g;
const PLAIN_LETTERS = new Map(
  "øo ØO łl ŁL đd ĐD ħh ĦH ıi ßss ẞSS æae Æae œoe Œoe".split(" ").map((each) => [each[0], each.slice(1)]),
);
const LONGEST_WORD = 64;
const isAscii = (text) => /^[\0-\x7f]*$/.test(text);
const sumOf = (values) => [...values].reduce((sum, each) => sum + each, 0);

function wordStem(given) {
  if (given.length < 4 || !/[sdgey]$/.test(given)) return given;
  if (/..ie[sd]$/.test(given)) return `${given.slice(0, -3)}y`;
  const word = given.replace(/(?<![sui])s$/, "");
  const root = word.replace(/ing$|(?<!e)ed$/, "");
  if (root !== word && root.length > 2 && /[^bcdfghjklmnpqrstvwxz]/.test(root))
    return root.replace(/([bgmnprt])\1$/, "$1");
  return word.length > 3 ? word.replace(/e$/, "") : word;
}

/** Gives the function that turns a text into its search terms. */
function termReader({ stop, unspaced, koreanEnding, thaiStop }) {
  const stopped = new Set(stop);
  const pieces = new RegExp(`([${unspaced}]+)|[^ ${unspaced}]+`, "gu");
  const folded = (text) => text.toUpperCase().toLowerCase().replaceAll("ς", "σ");
  const term = (part) => (part.length > 1 && !stopped.has(folded(part)) ? wordStem(folded(part)) : "");

  function ofAscii(word) {
    const parts = word.length > LONGEST_WORD ? [] : (word.match(WORD_PARTS) ?? []);
    return [...parts.map(term), parts.length > 1 && wordStem(folded(parts.join("")))];
  }

  function ofAlphabet(letters) {
    const shape = letters.map((each) =>
      each === "_" ? each : /\p{Nd}/u.test(each) ? "0" : /\p{Uppercase}/u.test(each) ? "A" : "a",
    );
    const parts = [...shape.join("").matchAll(WORD_PARTS)].map((each) =>
      letters.slice(each.index, each.index + each[0].length).join(""),
    );
    const own = parts.map((each) => (isAscii(each) ? term(each) : folded(each)));
    return [...own, parts.length > 1 && folded(parts.join(""))];
  }

  function runsOf(piece) {
    if (/[\uac00-\ud7a3]$/.test(piece))
      return [piece.slice(0, -8) + piece.slice(-8).replace(new RegExp(koreanEnding), "")];
    if (piece < "\u0e80") return piece.split(new RegExp(thaiStop));
    return piece.match(/[\u3040-\u309f]{2,}|[^\u3040-\u309f]+/g) ?? [];
  }

  const pairsOf = ([...run]) =>
    (run.length === 1 ? run : run.slice(1).map((each, at) => run[at] + each)).filter(
      (each) => !stopped.has(each),
    );

  function ofWord(word) {
    if (isAscii(word)) return ofAscii(word);
    const plain = word
      .replace(/[^_\p{L}\p{M}\p{N}]/gu, " ")
      .normalize("NFKD")
      .replace(/[^\w\x80-\uffff]/g, " ")
      .replace(ACCENTS, "")
      .normalize("NFC")
      .replace(/./g, (each) => PLAIN_LETTERS.get(each) ?? each);
    return [...plain.matchAll(pieces)].flatMap(([piece, isUnspaced]) => {
      if (isUnspaced) return runsOf(piece).flatMap(pairsOf);
      return isAscii(piece) ? ofAscii(piece) : ofAlphabet([...piece].slice(0, LONGEST_WORD));
    });
  }

  return (text) =>
    text
      .replace(/(?<=\b[CcGg])\+\+/g, "pp ")
      .replace(/(?<=\b[CcFf])#(?![A-Za-z])/g, "sharp ")
      .split(/[^\w\x80-\uffff]+/)
      .flatMap(ofWord)
      .filter(Boolean);
}

/** Gives a function that answers a query as the server does, with {ranked, others}. */
function wordSearch({ notes, weights, tasks, language }) {
  const termsOf = termReader(language);
  const unspaced = new RegExp(`^[${language.unspaced}]`, "u");
  // A word of the title counts twice.
  const times = notes.map(({ terms }) => tally(`${terms} ${terms.split("\n")[0]}`.split(/[ \n]/)));
  const usualLength = sumOf(notes.map((note) => note.terms.length)) / notes.length || 1;

  function wordsIn(terms) {
    const letters = new Set(terms.filter((each) => unspaced.test(each)).join(""));
    const twelfths = [...letters].map((each) => (each < "\u3000" ? 3 : each < "\u3100" ? 4 : 6));
    return terms.filter((each) => !unspaced.test(each)).length + sumOf(twelfths) / 12;
  }

  return (text) => {
    const said = tally(termsOf(text));
    // "log in" may be written `login`.
    const joins = [...text.matchAll(/\b([A-Za-z]{3,})[ -](?=([A-Za-z]{3,})\b)/g)];
    const stress = new Map([
      ...joins.map(([, first, second]) => [wordStem((first + second).toLowerCase()), 3]),
      ...[...said].map(([term, each]) => [term, (4 * each) / (each + 3) + 2]),
    ]);
    const worth = [...stress].map(([term, each]) => {
      const holders = times.filter((own) => own.has(term)).length;
      return [term, each * Math.log(1 + (notes.length - holders + 0.5) / (holders + 0.5))];
    });
    const score = (shares) => {
      const mean = (of) => sumOf(shares.map(([at, share]) => share * of(at)));
      const usual = 0.4 + (0.6 * mean((at) => notes[at].terms.length)) / mean(() => 1) / usualLength;
      const mentions = (term) => mean((at) => Math.sqrt(times[at].get(term) ?? 0));
      return sumOf(worth.map(([term, each]) => (each * mentions(term)) / (mentions(term) + usual)));
    };
    const least = Math.min(wordsIn([...said.keys()]) || 1, 1);
    // A query that reads as a kind of task lifts the kinds of note that suit it.
    const suited = tasks.find(([pattern]) => new RegExp(pattern).test(text.toLowerCase()))?.[1] ?? [];
    const bearing = notes.flatMap(({ id, kind, weight: own, around }, at) => {
      const weight = own * (suited.includes(kind) ? 1.08 : 1);
      if (wordsIn([...stress.keys()].filter((term) => times[at].has(term))) < least) return [];
      const hasAll = [...said.keys()].every((term) => times[at].has(term));
      return { id, weight, hasAll, alone: score([[at, 1]]), together: score([[at, 1], ...around]) };
    });
    const holding = bearing.filter((each) => each.weight);
    const best = (key) => holding.reduce((most, each) => Math.max(most, each[key]), 0);
    const [alone, together] = [weights.text / best("alone"), weights.passage / best("together")];
    const final = (each) => each.weight * (alone * each.alone + together * each.together);
    return {
      ranked: holding.sort((a, b) => final(b) - final(a)).map((each) => each.id),
      others: bearing.filter((each) => !each.weight && each.hasAll).map((each) => each.id),
    };
  };
}
