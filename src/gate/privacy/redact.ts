const EMAIL = /(?<![\w.%+-])[\w.%+-]{1,64}@(?:[a-z\d-]{1,63}\.){1,8}[a-z]{2,24}\b/gi;
const SSN = /(?<![\w-])\d{3}([ .-])\d{2}\1\d{4}(?![\w-])/g;
const PHONE = /(?<![\w+])\+\d(?:[ ().-]{0,2}\d){6,14}\b|(?<![\w.-])\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}\b/g;

/** Replaces e-mail addresses, phone numbers and SSN-shaped strings in place. */
export function redact(text: string): string {
  return text.replace(EMAIL, "[email]").replace(SSN, "[ssn]").replace(PHONE, "[phone]");
}
