layer(platforms FOLDERS . import prices scripted
      USES racks collectives sandbox PkgConfig::HWLOC PkgConfig::XML PkgConfig::YAML)
embed(platforms catalogue_files catalogue/*.xml)
embed(platforms stock_platforms stock/*.xml)
embed(platforms stock_fragments fragments/*.xml)
embed(platforms stock_topologies topologies/*.lua)
embed(platforms topology_libraries topologies/lib/*.lua)
embed(platforms site_files prices/*.csv prices/*.xml)
embed(platforms product_files import/products.xml)
