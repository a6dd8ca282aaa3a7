import { TextInput, type TextInputProps } from "@mantine/core";
import { IconSearch } from "@tabler/icons-react";
import { useState } from "react";

interface Props extends Omit<TextInputProps, "value" | "onChange"> {
  hint: string;
  value: string;
  onChange: (text: string) => void;
}

/** For a search that is kept in the address, which changes too late for the caret and for input methods. */
export function SearchInput({ hint, value, onChange, ...input }: Props) {
  const [typed, setTyped] = useState<string | null>(null);
  return (
    <TextInput
      type="search"
      w={200}
      maxLength={200}
      aria-label={hint}
      placeholder={hint}
      leftSection={<IconSearch size={15} />}
      {...input}
      value={typed ?? value}
      onBlur={() => setTyped(null)}
      onChange={({ target }) => {
        setTyped(target.value);
        onChange(target.value);
      }}
    />
  );
}
