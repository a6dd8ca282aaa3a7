import type { CSSProperties } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import type { Cell } from "@/features/reports/api/examples";
import { useFormat } from "@/lib/useFormat";

import styles from "./confusion.module.css";

interface Props {
  confusion: Schemas["Confusion"];
  onOpen?: (cell: Cell) => void;
}

/** A table shaded by each cell's share of its row: right answers in blue, wrong ones in red. */
export function ConfusionMatrix({ confusion: { classes, counts }, onOpen }: Props) {
  const { t } = useTranslation();
  const format = useFormat();
  const portion = (room: number, least: number, most: number) =>
    `${Math.max(least, Math.min(most, room / classes.length))}px`;
  const sizes = { "--across": portion(400, 36, 120), "--down": portion(160, 26, 60) };

  function cell(count: number, row: number, column: number, total: number) {
    const share = count / Math.max(1, total);
    const names = { actual: classes[row]!, predicted: classes[column]! };
    const shade = {
      "--hue": `var(--mantine-color-${row === column ? "brand-6" : "red-7"})`,
      "--share": `${count && 18 + 82 * share}%`,
    };
    return (
      <td
        key={column}
        className={styles.cell}
        style={shade as CSSProperties}
        data-strong={share > 0.55 || undefined}
        data-zero={count === 0 || undefined}
        title={t("report.cell", { share: format.percent(share), ...names })}
      >
        {onOpen && count > 0 ? (
          <button type="button" aria-label={t("examples.open", { count, ...names })} onClick={() => onOpen(names)}>
            {format.count(count)}
          </button>
        ) : (
          format.count(count)
        )}
      </td>
    );
  }

  return (
    <div className={styles.frame} tabIndex={0}>
      <table className={styles.matrix} aria-label={t("report.confusion")} style={sizes as CSSProperties}>
        <thead>
          <tr>
            <td />
            <th className={styles.axis} colSpan={classes.length}>
              {t("report.predicted")}
            </th>
          </tr>
          <tr>
            <th className={styles.axis} style={{ textAlign: "right" }}>
              {t("report.actual")}
            </th>
            {classes.map((name) => (
              <th key={name} scope="col" title={name}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {counts.map((cells, row) => {
            const total = cells.reduce((sum, count) => sum + count, 0);
            return (
              <tr key={row}>
                <th scope="row" title={classes[row]}>
                  {classes[row]}
                </th>
                {cells.map((count, column) => cell(count, row, column, total))}
              </tr>
            );
          })}
        </tbody>
      </table>
      {onOpen && <p className={styles.hint}>{t("examples.hint")}</p>}
    </div>
  );
}
