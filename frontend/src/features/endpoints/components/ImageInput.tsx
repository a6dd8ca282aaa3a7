import { FileInput, type FileInputProps, Image, Stack } from "@mantine/core";
import { IconPhoto } from "@tabler/icons-react";
import { useRef, useState } from "react";
import { useTranslation } from "react-i18next";

/** In base64, a file of this size still fits in the body of a request to the site. */
const MOST_MEGABYTES = 10;

export interface ChosenImage {
  file: File;
  dataUrl: string;
}

interface Props extends Pick<FileInputProps, "label" | "labelProps"> {
  value: ChosenImage | undefined;
  onChange: (image: ChosenImage | undefined) => void;
}

export function ImageInput({ value, onChange, ...labelling }: Props) {
  const { t } = useTranslation();
  const [error, setError] = useState<string>();
  const [undrawable, setUndrawable] = useState<File>();
  const reading = useRef<FileReader>(undefined);

  function choose(file: File | null) {
    reading.current?.abort();
    onChange(undefined);
    const tooLarge = file && file.size > MOST_MEGABYTES * 2 ** 20;
    setError(tooLarge ? t("try.imageTooLarge", { megabytes: MOST_MEGABYTES }) : undefined);
    if (!file || tooLarge) return;
    const reader = (reading.current = new FileReader());
    reader.onload = () => onChange({ file, dataUrl: reader.result as string });
    reader.onerror = () => setError(t("try.imageUnread"));
    reader.readAsDataURL(file);
  }

  return (
    <Stack gap={6}>
      <FileInput
        {...labelling}
        accept="image/*"
        clearable
        clearButtonProps={{ "aria-label": t("try.clearImage") }}
        leftSection={<IconPhoto size={16} />}
        placeholder={t("try.chooseImage")}
        error={error}
        value={value?.file ?? null}
        onChange={choose}
      />
      {/* The model reads some formats that a browser cannot draw, such as TIFF. */}
      {value && value.file !== undrawable && (
        <Image
          src={value.dataUrl}
          alt={value.file.name}
          h={140}
          fit="contain"
          radius="sm"
          bg="var(--mantine-color-default-hover)"
          onError={() => setUndrawable(value.file)}
        />
      )}
    </Stack>
  );
}
