"""The numbers behind the plots of each result. Importing these modules loads matplotlib."""
