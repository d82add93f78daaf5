/** Works out each result once in a process. A result is shared, so nobody may change it. */
export function memo<K, R>(make: (key: K) => R): (key: K) => R {
  const made = new Map<K, R>();
  return (key) => {
    if (!made.has(key)) made.set(key, make(key));
    return made.get(key)!;
  };
}
