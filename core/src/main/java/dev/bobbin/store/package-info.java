/** The layer store on the cluster and the cache on the client host, and their eviction. */
package dev.bobbin.store;
