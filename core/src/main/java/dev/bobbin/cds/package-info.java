/** Builds the class data sharing (CDS) archives and the compiled PySpark that shorten startup. */
package dev.bobbin.cds;
