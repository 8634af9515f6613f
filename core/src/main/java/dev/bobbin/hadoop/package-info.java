/** The only package that calls Hadoop. No Hadoop type appears in its public signatures. */
package dev.bobbin.hadoop;
