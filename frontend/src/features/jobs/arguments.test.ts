import { expect, test } from "vitest";

import { joinArguments, splitArguments } from "./arguments";

test("a line is split as a shell splits it, with nothing expanded", () => {
  const line = String.raw`  --name="two words" 'it''s' a\ b "" $HOME "say \"hi\" \n" *`;
  expect(splitArguments(line)).toEqual(["--name=two words", "its", "a b", "", "$HOME", 'say "hi" \\n', "*"]);
  expect(splitArguments(" ")).toEqual([]);
});

test.each([`--name "open`, "it's", "end\\"])("%s is left open", (line) => {
  expect(splitArguments(line)).toBeNull();
});

test("joined words split into the same words", () => {
  const words = ["train.py", "--rate=0.1", "", "it's", 'a "b"', "$(id)", "back\\slash", "数据", "two\nlines"];
  expect(splitArguments(joinArguments(words))).toEqual(words);
  expect(joinArguments(words.slice(0, 3))).toBe("train.py --rate=0.1 ''");
});
