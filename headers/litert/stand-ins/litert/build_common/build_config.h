/* Upstream's build writes this file. The default build defines nothing in it. */
