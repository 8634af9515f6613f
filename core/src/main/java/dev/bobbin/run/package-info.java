/** Run records and versioned registers in the store. docs/store.md describes their formats. */
package dev.bobbin.run;
