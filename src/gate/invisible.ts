const INVISIBLE = /[^\P{Cc}\t\n]|[\p{Cf}\p{Default_Ignorable_Code_Point}]/gu;

export function spell(character: string): string {
  return `⟦U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0")}⟧`;
}

export function spellInvisible(text: string): string {
  return text.replace(INVISIBLE, spell);
}

export function removeInvisible(text: string): string {
  return text.replace(INVISIBLE, "");
}
