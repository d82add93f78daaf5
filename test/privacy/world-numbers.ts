import { getCountries, getExampleNumber } from "libphonenumber-js";
import examples from "libphonenumber-js/mobile/examples";

/** The example mobile number of every region in libphonenumber's metadata. */
export const WORLD = getCountries().flatMap((region) => {
  const number = getExampleNumber(region, examples);
  if (!number) return [];
  return { region, national: number.formatNational(), international: number.formatInternational() };
});

/** The number as formatted, then with dashes and with dots. */
export function restyle(number: string): string[] {
  return [number, ...["-", "."].map((mark) => number.replace(/(?<=\d)[ -](?=\d)/g, mark))];
}
