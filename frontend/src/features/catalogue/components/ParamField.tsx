import { Switch } from "@mantine/core";

import { ChoiceField, ChoicesField } from "./fields/ChoiceFields";
import { CodeField } from "./fields/CodeField";
import { ColumnField, ColumnsField } from "./fields/ColumnFields";
import type { FieldProps } from "./fields/field";
import { ResourceField } from "./fields/ResourceField";
import { TypedField } from "./fields/TypedField";

/** The input for a parameter that holds one value, or a list of plain ones. */
export function ParamField(props: FieldProps) {
  const { spec, value, frame, onChange } = props;
  switch (spec.kind) {
    case "boolean":
      return <Switch {...frame} checked={value === true} onChange={({ target }) => onChange(target.checked)} />;
    case "choice":
      return <ChoiceField {...props} />;
    case "choices":
      return <ChoicesField {...props} />;
    case "code":
      return <CodeField {...props} />;
    case "column":
      return <ColumnField {...props} />;
    case "columns":
      return <ColumnsField {...props} />;
    case "dataset":
    case "connection":
    case "model":
      return <ResourceField {...props} />;
    default:
      return <TypedField {...props} />;
  }
}
